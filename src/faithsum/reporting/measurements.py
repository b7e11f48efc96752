"""The automatic measures of all test summaries, as arrays that are aligned by article."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from faithsum.corpus.records import REFERENCE
from faithsum.corpus.system_outputs import read_example_ids, read_system_outputs
from faithsum.errors import FaithsumError
from faithsum.reporting.categories import EXTRINSIC, INTRINSIC
from faithsum.reporting.evaluation import Evaluation
from faithsum.reporting.surface import SURFACE_MEASURES, SurfaceAnalyzer
from faithsum.reporting.titles import FINDING_TITLES
from faithsum.storage.artifacts import count_records, read_columns

ROUGE_MEASURES = ("rouge1", "rouge2", "rougeL", "rougeLsum")
SUMMAC_MEASURES = ("summac_zs", "summac_zs_entailment", "summac_conv")
CHECK_MEASURES = ("intrinsic_per_100", "entity_errors_per_100", "entity_risk")

FloatArray = NDArray[np.float64]


def _extract_scores(table: pa.Table) -> dict[str, FloatArray]:
    return {measure: table[measure].to_numpy() for measure in (*ROUGE_MEASURES, *SUMMAC_MEASURES)}


def find_checked_rows(table: pa.Table) -> NDArray[np.bool_]:
    """Identify the summaries that the checker could analyze.

    Every version of the check artifact stores a skipped summary, such as one that is not in English, with a risk of 1
    and no findings.

    Args:
        table: The columns `entity_risk` and `findings` of `Check` records.

    Returns:
        A mask of shape (rows,).
    """
    is_checked: NDArray[np.bool_] = table["entity_risk"].to_numpy() < 1
    return is_checked | (pc.list_value_length(table["findings"]).to_numpy() > 0).astype(bool)


def _average_defined_values(values: FloatArray) -> FloatArray:
    """Average over the first axis, ignoring NaN. A column without a value gives NaN."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(values, axis=0) / np.isfinite(values).sum(0))


def _count_findings(table: pa.Table) -> dict[str, FloatArray]:
    row_indices = pc.list_parent_indices(table["findings"]).to_numpy()
    kinds = pc.struct_field(pc.list_flatten(table["findings"]), "kind").to_numpy()
    counts: dict[str, Any] = {
        kind: np.bincount(row_indices[kinds == kind], minlength=len(table)) for kind in FINDING_TITLES
    }
    intrinsic, extrinsic = (sum(counts[kind] for kind in category.kinds) for category in (INTRINSIC, EXTRINSIC))
    totals = {"intrinsic_per_100": 100 * intrinsic, "entity_errors_per_100": 100 * (intrinsic + extrinsic)}
    measures = {**counts, **totals, "entity_risk": table["entity_risk"].to_numpy()}
    is_checked = find_checked_rows(table)
    return {measure: np.where(is_checked, values, np.nan) for measure, values in measures.items()}


class Measurements:
    """The numeric measures of each test summary. No text is kept in memory.

    Args:
        evaluation: The corpus.

    Attributes:
        article_count: The number of test articles.
        has_checks: Whether the checker ran. Without it, there are no finding counts or entity risks. They are
            NaN for a summary that is empty or that the checker skipped.

    Raises:
        FaithsumError: If the test split is empty, or the summaries, scores or checks do not match its articles.
    """

    def __init__(self, evaluation: Evaluation) -> None:
        self._article_indices = {
            article_id: index
            for index, article_id in enumerate(read_example_ids(evaluation.test_directory, evaluation.run_directories))
        }
        self.article_count = count_records(evaluation.test_directory)
        if not self.article_count:
            raise FaithsumError(f"{evaluation.test_directory} contains no articles. Add a test split to the corpus.")
        self.has_checks = count_records(evaluation.check_directory) > 0
        self._runs_by_system = evaluation.runs_by_system
        runs = [run for system_runs in self._runs_by_system.values() for run in system_runs]
        self._run_indices = {run: index for index, run in enumerate(runs)}
        # By measure, of shape (runs, articles). NaN marks an undefined value.
        self._values: dict[str, FloatArray] = {}
        self._read_artifact(evaluation.score_directory, [*ROUGE_MEASURES, *SUMMAC_MEASURES], _extract_scores)
        self._measure_texts(evaluation)
        if self.has_checks:
            self._read_artifact(evaluation.check_directory, ["findings", "entity_risk"], _count_findings)
            for measure in (*FINDING_TITLES, *CHECK_MEASURES):
                self._values[measure][self._values["words"] == 0] = np.nan

    def _allocate_values(self, measure: str) -> FloatArray:
        if measure not in self._values:
            self._values[measure] = np.full((len(self._run_indices), self.article_count), np.nan)
        return self._values[measure]

    def _measure_texts(self, evaluation: Evaluation) -> None:
        arrays = {measure: self._allocate_values(measure) for measure in (*SURFACE_MEASURES, "truncated")}
        for article_index, article in enumerate(
            read_system_outputs(evaluation.test_directory, evaluation.run_directories, range(self.article_count))
        ):
            analyzer = SurfaceAnalyzer(article.document, article.summaries[REFERENCE].summary)
            for run, summary in article.summaries.items():
                cell = self._run_indices[run], article_index
                arrays["truncated"][cell] = summary.truncated
                for measure, value in analyzer.measure_summary(summary.summary).items():
                    arrays[measure][cell] = value

    def _read_artifact(
        self, directory: Path, columns: Sequence[str], compute_values: Callable[[pa.Table], Mapping[str, FloatArray]]
    ) -> None:
        """Read an artifact with one row for each summary. Rows of other runs or articles are ignored."""
        is_present = np.zeros((len(self._run_indices), self.article_count), bool)
        for table in read_columns(directory, ["id", "run", *columns]):
            run_indices = np.array([self._run_indices.get(run, -1) for run in table["run"].to_pylist()], int)
            article_indices = np.array([self._article_indices.get(key, -1) for key in table["id"].to_pylist()], int)
            is_known = (run_indices >= 0) & (article_indices >= 0)
            cells = run_indices[is_known], article_indices[is_known]
            is_present[cells] = True
            for measure, values in compute_values(table).items():
                self._allocate_values(measure)[cells] = values[is_known]
        for run, missing_count in zip(self._run_indices, (~is_present).sum(1), strict=True):
            if missing_count:
                raise FaithsumError(f"{directory} lacks {missing_count:,} summaries of {run}. Run `dvc repro`.")

    def get_article_indices(self, article_ids: Sequence[str]) -> list[int]:
        """Convert article ids to indices on the article axis.

        Args:
            article_ids: Ids of test articles.

        Returns:
            One index per id.
        """
        return [self._article_indices[article_id] for article_id in article_ids]

    def get_values(self, system: str, measures: Iterable[str]) -> dict[str, FloatArray]:
        """Look up a system's values.

        Args:
            system: A key of `Evaluation.runs_by_system`.
            measures: The measures to return, where `system` has a value.

        Returns:
            Array views of shape (seeds, articles), by measure. NaN marks an undefined value.
        """
        first_index = self._run_indices[self._runs_by_system[system][0]]
        rows = slice(first_index, first_index + len(self._runs_by_system[system]))
        views = {measure: self._values[measure][rows] for measure in measures if measure in self._values}
        return {measure: values for measure, values in views.items() if not np.isnan(values).all()}

    def average_seeds(self, system: str, measures: Iterable[str]) -> dict[str, FloatArray]:
        """Average a system's runs for each article, which is the sampling unit of the tests.

        Args:
            system: A key of `Evaluation.runs_by_system`.
            measures: The measures to return, where `system` has a value.

        Returns:
            Arrays of shape (articles,), with NaN where no run has a value. A single run's values are not copied.
        """
        by_measure = self.get_values(system, measures)
        return {
            measure: _average_defined_values(values) if len(values) > 1 else values[0]
            for measure, values in by_measure.items()
        }
