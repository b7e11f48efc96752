"""The seeded random order and sample of the test articles."""

import hashlib
from collections.abc import Sequence

from faithsum.corpus.system_outputs import SystemOutputs, read_example_ids, read_system_outputs
from faithsum.reporting.evaluation import Evaluation
from faithsum.reporting.settings import ReportSettings


def compute_shuffle_key(seed: int, text: str) -> bytes:
    """Compute a pseudorandom sort key that is independent of the machine and of the other items.

    Args:
        seed: The value of `report.seed`.
        text: The identifier of the item to sort.

    Returns:
        The SHA-256 digest of `seed` and `text`.
    """
    return hashlib.sha256(f"{seed}\0{text}".encode()).digest()


def shuffle_articles(article_ids: Sequence[str], seed: int) -> list[int]:
    """Put the articles in the seeded random order, of which every prefix is a random sample.

    Args:
        article_ids: The ids of the test articles.
        seed: The value of `report.seed`.

    Returns:
        A permutation of the indices into `article_ids`.
    """
    return sorted(range(len(article_ids)), key=lambda index: compute_shuffle_key(seed, article_ids[index]))


def read_sample(evaluation: Evaluation, settings: ReportSettings) -> list[SystemOutputs]:
    """Read the seeded sample.

    Args:
        evaluation: The corpus.
        settings: The sample's size and seed.

    Returns:
        The first articles of the order of `shuffle_articles`, in that order.

    Raises:
        FaithsumError: If a run's summaries are of other articles, or in another order.
    """
    article_ids = read_example_ids(evaluation.test_directory, evaluation.run_directories)
    indices = shuffle_articles(article_ids, settings.seed)[: settings.sample_size]
    articles = read_system_outputs(evaluation.test_directory, evaluation.run_directories, indices)
    articles_by_index = dict(zip(sorted(indices), articles, strict=True))
    return [articles_by_index[index] for index in indices]
