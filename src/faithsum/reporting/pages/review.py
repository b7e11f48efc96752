"""The page on which reviewers mark errors. It is blind: it contains no system names and no findings."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from faithsum.corpus.records import REFERENCE
from faithsum.corpus.system_outputs import SystemOutputs
from faithsum.reporting.categories import get_categories
from faithsum.reporting.evaluation import Evaluation
from faithsum.reporting.labels import label_key
from faithsum.reporting.pages.rendering import write_page
from faithsum.reporting.sampling import compute_shuffle_key, read_sample
from faithsum.reporting.settings import ReportSettings
from faithsum.reporting.titles import get_corpus_title


def _anonymize_summaries(article: SystemOutputs, runs: list[str], seed: int) -> dict[str, Any]:
    """Shuffle an article's distinct summaries. Identical summaries of several systems get one item and one label."""
    texts = {article.summaries[run].summary for run in runs}
    items = [{"key": label_key(article.document, text), "text": text} for text in texts]
    items.sort(key=lambda item: compute_shuffle_key(seed, item["key"]))
    return {"id": article.id, "document": article.document, "summaries": items}


def write_review_page(path: Path, evaluation: Evaluation, settings: ReportSettings) -> None:
    """Write the review page of a corpus's seeded sample.

    It shows only each system's first seed: more seeds would multiply the reviewers' work and add no articles.

    Args:
        path: The HTML file.
        evaluation: The corpus.
        settings: The sample's size and seed.

    Raises:
        FaithsumError: If a run's summaries are of other articles, or in another order.
    """
    runs = [runs[0] for system, runs in evaluation.runs_by_system.items() if system != REFERENCE]
    review = {
        "corpus": evaluation.corpus,
        "isHeadlineCorpus": evaluation.is_headline_corpus,
        "categories": [asdict(category) for category in get_categories(evaluation.is_headline_corpus)],
        "articles": [
            _anonymize_summaries(article, runs, settings.seed) for article in read_sample(evaluation, settings)
        ],
    }
    write_page(path, "review.html", title=get_corpus_title(evaluation.corpus), review=review)
