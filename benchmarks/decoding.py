"""Beam search on CNN/DailyMail articles, with Table 10's settings."""

from functools import partial
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import torch

from benchmarks.harness import FAITHSUM, BenchmarkRow, BenchmarkRun
from benchmarks.operations import count_bart_operations
from faithsum.decoding.seq2seq import generate_token_ids
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.seq2seq.generation_config import store_decode_settings
from faithsum.models.seq2seq.loading import load_for_decoding, load_seq2seq
from faithsum.models.tensors import pad_rows
from faithsum.models.tokenizer import Tokenizer
from faithsum.runtime.hardware import InferenceChoice, count_usable_cores, select_device
from faithsum.scoring.rouge import compute_rouge

_ARTICLE_COUNT = 8
_DECODE_SETTINGS = DecodeSettings(max_length=142, min_length=56, beams=4, length_penalty=2, no_repeat_ngram=3)
# Each generated summary with its reference.
_SummaryPairs = list[tuple[str, str]]


def _load_inputs(model_name: str, run: BenchmarkRun) -> tuple[Tokenizer, list[list[int]], list[str]]:
    tokenizer, rows = Tokenizer(model_name), run.read_rows("cnndm/test", _ARTICLE_COUNT)
    sources = tokenizer.tokenize_sources([row["document"] for row in rows])
    return tokenizer, [source.ids for source in sources], [row["summary"] for row in rows]


def _decode_with_faithsum(model_name: str, precision: InferenceChoice, run: BenchmarkRun) -> _SummaryPairs:
    tokenizer, sources, references = _load_inputs(model_name, run)
    model = load_for_decoding(model_name, tokenizer, precision)
    store_decode_settings(model, tokenizer, _DECODE_SETTINGS)
    for timer in run:
        with timer:
            summaries = generate_token_ids(model, sources, _DECODE_SETTINGS)
    lengths = zip(map(len, sources), map(len, summaries), strict=True)
    run.operation_count = sum(
        count_bart_operations(model.config, source_length, _DECODE_SETTINGS.beams * summary_length)
        for source_length, summary_length in lengths
    )
    return list(zip(map(tokenizer.decode_ids, summaries), references, strict=True))


def _decode_with_transformers(model_name: str, run: BenchmarkRun) -> _SummaryPairs:
    tokenizer, sources, references = _load_inputs(model_name, run)
    model = load_seq2seq(model_name).to(select_device())
    store_decode_settings(model, tokenizer, _DECODE_SETTINGS)
    token_ids, mask = (tensor.to(model.device) for tensor in pad_rows(sources, model.config.pad_token_id))
    for timer in run:
        with timer, torch.inference_mode():
            summaries = model.generate(token_ids, attention_mask=mask.long()).tolist()
    return list(zip(map(tokenizer.decode_ids, summaries), references, strict=True))


def _decode_with_ctranslate2(model_name: str, worker_count: int, run: BenchmarkRun) -> _SummaryPairs:
    """Decode in int8, with the cores and the articles divided among `worker_count` workers."""
    import ctranslate2

    tokenizer, sources, references = _load_inputs(model_name, run)
    thread_options = {"inter_threads": worker_count, "intra_threads": count_usable_cores() // worker_count}
    with TemporaryDirectory() as directory:
        ctranslate2.converters.TransformersConverter(model_name).convert(directory, quantization="int8", force=True)
        translator = ctranslate2.Translator(directory, "auto", compute_type="int8", **thread_options)
    tokens = [tokenizer.pretrained.convert_ids_to_tokens(source) for source in sources]
    options = {
        "beam_size": 4,
        "length_penalty": 2,
        "no_repeat_ngram_size": 3,
        "max_batch_size": -(-_ARTICLE_COUNT // worker_count),
    }
    for timer in run:
        with timer:
            results = translator.translate_batch(
                tokens, [["<s>"]] * len(tokens), min_decoding_length=55, max_decoding_length=140, **options
            )
    summaries = [tokenizer.pretrained.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
    return list(zip(map(tokenizer.decode_ids, summaries), references, strict=True))


def _compare_summaries(outputs: dict[str, _SummaryPairs]) -> tuple[bool, dict[str, Any]]:
    equal_counts = {name: sum(map(tuple.__eq__, pairs, outputs["generate"])) for name, pairs in outputs.items()}
    rouge1 = {name: round(fmean(compute_rouge(*pair).rouge1 for pair in pairs), 2) for name, pairs in outputs.items()}
    details = {"articles": _ARTICLE_COUNT, "same_as_generate": equal_counts, "rouge1": rouge1}
    return equal_counts["faithsum_fp32"] >= 0.98 * _ARTICLE_COUNT, details


def _create_row(model_name: str) -> BenchmarkRow:
    implementations = {
        FAITHSUM: partial(_decode_with_faithsum, model_name, "auto"),
        "faithsum_fp32": partial(_decode_with_faithsum, model_name, "fp32"),
        "ctranslate2_int8": partial(_decode_with_ctranslate2, model_name, 1),
        "ctranslate2_int8_workers": partial(
            _decode_with_ctranslate2, model_name, min(_ARTICLE_COUNT, count_usable_cores())
        ),
        "generate": partial(_decode_with_transformers, model_name),
    }
    return BenchmarkRow(dict(implementations), _compare_summaries)


BEAM_BASE, BEAM_LARGE = _create_row("facebook/bart-base"), _create_row("facebook/bart-large-cnn")
