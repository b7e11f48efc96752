"""Selection of the test articles for the report's browser, when not all fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow.compute as pc

from faithsum.corpus.system_outputs import read_example_ids
from faithsum.reporting.evaluation import Evaluation
from faithsum.reporting.measurements import find_checked_rows
from faithsum.reporting.sampling import shuffle_articles
from faithsum.storage.artifacts import read_columns


@dataclass(frozen=True, slots=True)
class ArticleSelection:
    """Two disjoint subsets of a test set.

    Attributes:
        test_size: The number of test articles.
        random_indices: The indices of the random sample, in the seeded order.
        high_risk_indices: The indices of the other selected articles, by descending entity risk.
    """

    test_size: int
    random_indices: Sequence[int]
    high_risk_indices: Sequence[int]

    @property
    def indices(self) -> list[int]:
        """All selected indices, in the test set's order."""
        return sorted([*self.random_indices, *self.high_risk_indices])


@dataclass(frozen=True, slots=True)
class ArticleRanking:
    """Two orders of a test set, as permutations of the indices into `article_ids`.

    Attributes:
        article_ids: The ids, in the test set's order.
        random_order: The seeded random order.
        risk_order: The order by descending entity risk. It is empty if no summary was checked.
    """

    article_ids: Sequence[str]
    random_order: Sequence[int]
    risk_order: Sequence[int]

    def select_articles(self, article_count: int) -> ArticleSelection:
        """Select half of the articles at random, and the other half by descending risk.

        Args:
            article_count: The maximum number of articles.

        Returns:
            A selection that contains every smaller one. If it is the whole test set, or there are no risks,
            all of its articles count as random.
        """
        test_size = len(self.article_ids)
        if article_count >= test_size or not self.risk_order:
            return ArticleSelection(test_size, self.random_order[:article_count], [])
        high_risk_count = article_count // 2
        random_indices = self.random_order[: article_count - high_risk_count]
        excluded = set(random_indices)
        high_risk_indices = [index for index in self.risk_order[:article_count] if index not in excluded]
        return ArticleSelection(test_size, random_indices, high_risk_indices[:high_risk_count])


def rank_articles(evaluation: Evaluation, seed: int) -> ArticleRanking:
    """Order a corpus's test articles at random, and by the highest entity risk of any system's summary.

    Args:
        evaluation: The corpus.
        seed: The value of `report.seed`, so that the random order starts with the seeded sample.

    Returns:
        Both orders. Articles of equal risk keep their random order.

    Raises:
        FaithsumError: If a run's summaries are of other articles, or in another order.
    """
    article_ids = read_example_ids(evaluation.test_directory, evaluation.run_directories)
    is_system_run = pc.field("run").isin([output.run for output in evaluation.outputs])
    max_risks: dict[str, float] = {}
    for table in read_columns(evaluation.check_directory, ["id", "run", "entity_risk", "findings"]):
        rows = table.filter(find_checked_rows(table)).filter(is_system_run)
        for article_id, risk in zip(rows["id"].to_pylist(), rows["entity_risk"].to_pylist(), strict=True):
            max_risks[article_id] = max(risk, max_risks.get(article_id, 0.0))
    random_order = shuffle_articles(article_ids, seed)
    risk_order = sorted(random_order, key=lambda index: -max_risks.get(article_ids[index], 0.0)) if max_risks else []
    return ArticleRanking(article_ids, random_order, risk_order)
