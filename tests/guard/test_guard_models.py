"""The guard's sampling with a BART of fixed logits, and the guard with pretrained models."""

import json
import re
from itertools import combinations
from statistics import fmean

import pytest
import torch
import transformers
from more_itertools import sliding_window
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from typer.testing import CliRunner

from faithsum.cli import app
from faithsum.decoding.sampling import SamplingVocabulary
from faithsum.decoding.seq2seq import Seq2SeqSummarizer

ARTICLE = "Ingrid Solheim opened the new library in Oslo on Monday. Peter Lund designed the building."

WORDS, NAME = ["red", "boat", "sank", "near", "old", "port"], "Zed"
DOCUMENT = " " + " ".join(f"{first} {second}" for first, second in combinations(WORDS, 2))
SAMPLE_COUNT = 16


@pytest.fixture(scope="module")
def biased_summarizer(tmp_path_factory):
    """A BART whose logits are constant: highest for `NAME`, and equal for `WORDS` and the full stop."""
    directory = tmp_path_factory.mktemp("biased_bart")
    special_tokens = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    logits = dict.fromkeys(special_tokens.values(), -30.0) | {f"Ġ{word}": 0.0 for word in WORDS}
    logits |= {".": 0.0, f"Ġ{NAME}": 0.5}
    tokenizer = Tokenizer(models.WordLevel({token: index for index, token in enumerate(logits)}, unk_token="<unk>"))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, model_max_length=64, **special_tokens
    ).save_pretrained(directory)
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": 8}
    sizes = {f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()}
    config = transformers.BartConfig(vocab_size=len(logits), d_model=8, max_position_embeddings=64, **sizes)
    model = transformers.BartForConditionalGeneration(config)
    for parameter in model.parameters():
        torch.nn.init.zeros_(parameter)
    model.final_logits_bias[0] = torch.tensor(list(logits.values()))
    model.generation_config.update(max_length=40, no_repeat_ngram_size=0)
    model.save_pretrained(directory)
    return Seq2SeqSummarizer(str(directory), "fp32")


def count_inner_names(summarizer, document):
    """Count the sampled occurrences of `NAME` that do not start a sentence."""
    (samples,) = summarizer.generate_samples([document], [0.0] * SAMPLE_COUNT)
    assert len(samples) == SAMPLE_COUNT
    return sum(len(re.findall(rf"(?<=\w) {NAME}", sample)) for sample in samples)


def test_mask_excludes_absent_name_inside_sentence(biased_summarizer, monkeypatch):
    assert count_inner_names(biased_summarizer, DOCUMENT) == 0
    assert count_inner_names(biased_summarizer, f"{DOCUMENT} {NAME}") > SAMPLE_COUNT
    build_mask = SamplingVocabulary.build_unsupported_token_mask
    monkeypatch.setattr(
        SamplingVocabulary, "build_unsupported_token_mask", lambda *arguments: torch.zeros_like(build_mask(*arguments))
    )
    assert count_inner_names(biased_summarizer, DOCUMENT) > SAMPLE_COUNT


def test_copy_bonus_raises_copy_rate(biased_summarizer):
    def measure_copy_rate(copy_bonus):
        (samples,) = biased_summarizer.generate_samples([DOCUMENT], [copy_bonus] * SAMPLE_COUNT)
        source_trigrams = set(sliding_window(DOCUMENT.split(), 3))
        return fmean(trigram in source_trigrams for sample in samples for trigram in sliding_window(sample.split(), 3))

    unbiased_rate, default_rate, high_rate = map(measure_copy_rate, (0.0, 0.7, 3.0))
    assert unbiased_rate < default_rate < high_rate
    assert unbiased_rate < 0.25 and high_rate > 0.5


@pytest.mark.slow
def test_pretrained_model_samples_follow_document():
    (samples,) = Seq2SeqSummarizer("facebook/bart-base", "auto").generate_samples([ARTICLE], [0, 1, 2, 3])
    assert len(samples) >= 3 and all("Solheim opened the new library" in sample for sample in samples)


@pytest.mark.slow
def test_command_guards_by_default_and_reports_notes(tmp_path):
    documents = [ARTICLE, "", "Река вышла из берегов, и мост в городе закрыт до утра."]
    source, output = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_text("".join(json.dumps({"document": text}) + "\n" for text in documents))
    result = CliRunner().invoke(
        app, ["summarize", str(source), "--model", "facebook/bart-base", "--output", str(output)]
    )
    rows = [json.loads(line) for line in output.read_bytes().splitlines()]
    assert [row["check_note"] for row in rows] == [None, "empty_document", "not_english"]
    assert "Ingrid Solheim opened" in rows[0]["summary"] and rows[0]["findings"] == rows[0]["unsupported"] == []
    assert "1 are in a script that the model cannot read" in result.stderr
