"""`faithsum.summarize`."""

import shutil

import pytest
import torch

import faithsum
from faithsum.api.summarization import stream_unguarded_summaries


def test_model_without_decoder_is_rejected(tiny_nli_model):
    with pytest.raises(faithsum.FaithsumError, match="Choose a BART-, PEGASUS- or T5"):
        faithsum.summarize(["Text."], tiny_nli_model)


def test_pickled_code_in_checkpoint_is_not_executed(tiny_bart, tmp_path):
    class FileCreatingObject:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    model_directory = shutil.copytree(tiny_bart, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save({"weight": FileCreatingObject()}, model_directory / "pytorch_model.bin")
    with pytest.raises(faithsum.FaithsumError, match="Cannot load the model"):
        faithsum.summarize(["Text."], model_directory)
    assert not (tmp_path / "ran").exists()


def test_summary_is_independent_of_unicode_form_and_whitespace(tiny_bart):
    composed, decomposed = faithsum.summarize(
        ["Jos\u00e9 left the caf\u00e9.", " Jose\u0301\xa0left\tthe\0cafe\u0301. "], tiny_bart, guard=False
    )
    assert composed == decomposed


def test_document_with_nothing_to_summarize_has_empty_summary_and_note(tiny_bart):
    documents = ["[audio]", "Ольга Ветрова won.", "Мост снова открыт.", " "]
    results = list(stream_unguarded_summaries(documents, tiny_bart, "fp32"))
    assert [result.note for result in results] == ["empty_document", None, "not_english", "empty_document"]
    assert [bool(result.summary) for result in results] == [False, True, False, False]
    assert faithsum.summarize_guarded(documents[::2], tiny_bart) == results[::2]
