"""Beam search with bart-large-cnn, from text to text, against `generate` in the same precision."""

from typing import Any

import torch
from more_itertools import chunked
from transformers import AutoTokenizer

from benchmarks.gpu.harness import Workload, measure_seconds
from faithsum.decoding.seq2seq import Seq2SeqSummarizer
from faithsum.models.seq2seq.loading import load_seq2seq
from faithsum.runtime.hardware import resolve_precision, select_device

_ARTICLE_COUNT, _REFERENCE_ARTICLE_COUNT, _REFERENCE_BATCH_SIZE = 1024, 256, 64


def _measure_generate(checkpoint: str, documents: list[str]) -> float:
    """Return the articles per second of `generate`, on batches sorted by length."""
    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    model = load_seq2seq(checkpoint, resolve_precision("auto")).to(select_device())

    @torch.inference_mode()
    def summarize_documents(texts: list[str]) -> None:
        for batch in chunked(sorted(texts, key=len), _REFERENCE_BATCH_SIZE):
            inputs = tokenizer(batch, padding=True, truncation=True, return_tensors="pt").to(model.device)
            tokenizer.batch_decode(model.generate(inputs.input_ids, attention_mask=inputs.attention_mask))

    summarize_documents(documents[:2])
    return len(documents) / measure_seconds(lambda: summarize_documents(documents))


def measure_decoding(workload: Workload) -> dict[str, Any]:
    """Summarize many articles in one call, and one article alone."""
    checkpoint = workload.create_model("bart-large-cnn")
    documents = [article.document for article in workload.load_articles(_ARTICLE_COUNT, smoke_count=4)]
    reference_rate = _measure_generate(checkpoint, documents[:_REFERENCE_ARTICLE_COUNT])
    summarizer = Seq2SeqSummarizer(checkpoint, "auto")
    first_rate, rate = (
        len(documents) / measure_seconds(lambda: summarizer.generate_candidates(documents)) for _ in range(2)
    )
    return {
        "articles_per_second": round(rate, 1),
        "first_call_articles_per_second": round(first_rate, 1),
        "one_article_seconds": round(measure_seconds(lambda: summarizer.generate_candidates(documents[:1])), 2),
        "generate_articles_per_second": round(reference_rate, 1),
        "speedup": round(rate / reference_rate, 1),
    }
