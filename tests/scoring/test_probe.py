import pytest
import torch
from tiny import save_summarizer

from faithsum.models.seq2seq.loading import load_seq2seq
from faithsum.models.tokenizer import Tokenizer
from faithsum.preprocessing.records import ProbeItem, Swap
from faithsum.scoring.probe import open_probe_worker

SWAPS = (Swap("name", "Christopher said he won.", None, None), Swap("pronoun", "Tom said she won.", None, None))
ITEM = ProbeItem("a", "Tom won, and Christopher lost.", "Tom said he won.", SWAPS, None)


@pytest.mark.parametrize("family", ["bart", "t5"])
def test_probe_margin_equals_log_likelihood_difference(tmp_path, family):
    model_directory = save_summarizer(tmp_path, family)
    model, tokenizer = load_seq2seq(model_directory), Tokenizer(model_directory).pretrained

    def compute_loss(text):
        source, labels = (torch.tensor([tokenizer(sequence).input_ids]) for sequence in (ITEM.document, text))
        return model(source, labels=labels).loss.item() * labels.numel()

    with open_probe_worker(model_directory, "fp32", "run") as probe:
        preferences, empty_preferences = probe([ITEM, ProbeItem("b", "Rain.", "Rain.", (), None)])
    assert preferences.leads == pytest.approx(
        [compute_loss(swap.text) - compute_loss(ITEM.reference) for swap in SWAPS], abs=1e-3
    )
    assert (preferences.kinds, empty_preferences.leads) == (("name", "pronoun"), ())
