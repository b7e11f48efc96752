"""The checker's throughput, and guarded against unguarded decoding.

The models run with random weights for their cost. `simulation.py` replaces their outputs, and states how those
were matched to the real models'. The first call, which loads the models and starts the worker processes, is timed
separately.
"""

from collections import Counter
from typing import Any

from benchmarks.gpu.harness import Workload, measure_seconds
from benchmarks.gpu.simulation import SimulatedModels, SimulatedSummarizer
from faithsum.checking.api import Checker, check_rows
from faithsum.checking.models import open_models
from faithsum.checking.settings import CheckSettings
from faithsum.corpus.records import Example
from faithsum.decoding.seq2seq import Seq2SeqSummarizer
from faithsum.guard.guard import Guard
from faithsum.guard.settings import GuardSettings

_WARMUP_COUNT, _ARTICLE_COUNT, _BASELINE_COUNT, _SINGLE_PROCESS_COUNT = 256, 1024, 32, 384
_SMOKE_COUNT = 4
# The fraction of NLI pairs that are not clearly entailed: assumed for references, and measured for bart-large-cnn.
_REFERENCE_UNSUPPORTED_FRACTION, _GENERATED_UNSUPPORTED_FRACTION = 0.5, 0.15


def _split_articles(workload: Workload, *counts: int) -> list[list[Example]]:
    """Return disjoint groups of articles, so that no measurement benefits from the caches of another."""
    articles = iter(workload.load_articles(sum(counts), smoke_count=_SMOKE_COUNT * len(counts)))
    return [[next(articles) for _ in range(_SMOKE_COUNT if workload.smoke else count)] for count in counts]


def _divide_counts(counts: Counter[str], summary_count: int) -> dict[str, float]:
    return {name: round(count / summary_count, 3) for name, count in sorted(counts.items())}


def measure_checker(workload: Workload) -> dict[str, Any]:
    """Check each article's reference. The baseline calls the same models for one article at a time."""
    settings = CheckSettings(
        nli_model=workload.create_model("deberta-v3-large"), ner_model=workload.create_model("bert-base-ner")
    )
    simulated = SimulatedModels(open_models(settings), _REFERENCE_UNSUPPORTED_FRACTION)
    checker = Checker(settings, simulated.models)
    single_process_checker = Checker(settings, simulated.models, worker_count=0)
    groups = _split_articles(workload, _WARMUP_COUNT, _ARTICLE_COUNT, _SINGLE_PROCESS_COUNT, _BASELINE_COUNT)
    warmup_articles, batched_articles, single_process_articles, baseline_articles = groups

    def check_in_batches(checker: Checker, articles: list[Example]) -> None:
        rows = [{"document": article.document, "summary": article.summary} for article in articles]
        list(check_rows(rows, Counter(), checker))

    def check_each_article(checker: Checker, articles: list[Example]) -> None:
        for article in articles:
            checker.check(article.document, [article.summary])

    def measure_rate(check_articles: Any, checker: Checker, articles: list[Example]) -> dict[str, Any]:
        simulated.counts.clear()
        seconds = measure_seconds(lambda: check_articles(checker, articles))
        return {
            "summaries_per_second": round(len(articles) / seconds, 1),
            "per_summary": _divide_counts(simulated.counts, len(articles)),
        }

    return {
        "first_call_seconds": round(measure_seconds(lambda: check_in_batches(checker, warmup_articles)), 1),
        "batched": measure_rate(check_in_batches, checker, batched_articles),
        "batched_without_workers": measure_rate(check_in_batches, single_process_checker, single_process_articles),
        "one_article_at_a_time": measure_rate(check_each_article, checker, baseline_articles),
    }


def measure_guard(workload: Workload) -> dict[str, Any]:
    """Summarize the same articles with and without the guard, truncated to the window as in the pipeline."""
    settings = GuardSettings(
        nli_model=workload.create_model("deberta-v3-base"), ner_model=workload.create_model("bert-base-ner")
    )
    groups = _split_articles(workload, _WARMUP_COUNT, _ARTICLE_COUNT)
    warmup_documents, documents = ([article.document for article in group] for group in groups)
    checkpoint = workload.create_model("bart-large-cnn")
    summarizer = SimulatedSummarizer(
        Seq2SeqSummarizer(checkpoint, "auto", cache_encodings=True), [*warmup_documents, *documents]
    )
    simulated = SimulatedModels(open_models(settings.build_check_settings()), _GENERATED_UNSUPPORTED_FRACTION)
    guard, results = Guard(summarizer, settings, simulated.models), []

    def summarize_guarded(texts: list[str]) -> None:
        simulated.counts.clear()
        summarizer.sampled_count = 0
        results[:] = guard.summarize_documents(texts, [[text] for text in texts])

    first_call_seconds = measure_seconds(lambda: summarize_guarded(warmup_documents))
    unguarded_summarizer = Seq2SeqSummarizer(checkpoint, "auto")
    # Untimed, so that neither measurement includes the growth of the allocator's cache.
    unguarded_summarizer.generate_candidates(documents)
    unguarded_seconds = measure_seconds(lambda: unguarded_summarizer.generate_candidates(documents))
    guarded_seconds = measure_seconds(lambda: summarize_guarded(documents))
    outcomes = Counter(
        sampled=summarizer.sampled_count,
        changed=sum(result.summary != result.unguarded for result in results),
        skipped=sum(result.note is not None for result in results),
    )
    return {
        "first_call_seconds": round(first_call_seconds, 1),
        "plain_articles_per_second": round(len(documents) / unguarded_seconds, 1),
        "guarded_articles_per_second": round(len(documents) / guarded_seconds, 1),
        "guarded_to_plain_time_ratio": round(guarded_seconds / unguarded_seconds, 2),
        "per_summary": _divide_counts(simulated.counts, len(documents)) | _divide_counts(outcomes, len(documents)),
    }
