"""The report page."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from faithsum.reporting.evaluation import Evaluation
from faithsum.reporting.pages import charts, glossary
from faithsum.reporting.pages.browser import BrowserData, build_browser_data, count_block_bytes
from faithsum.reporting.pages.overview import build_corpus_overview, format_conclusion
from faithsum.reporting.pages.rendering import count_page_bytes, write_page
from faithsum.reporting.settings import ReportSettings
from faithsum.reporting.tables.results import CorpusResults
from faithsum.reporting.tables.sections import select_measured_sections
from faithsum.reporting.tables.table import ReportSection
from faithsum.reporting.titles import FINDING_TITLES, get_system_title
from faithsum.storage.artifacts import list_shard_paths

logger = logging.getLogger(__name__)

MAX_PAGE_BYTES = 12_000_000
# An upper bound on the note that says which articles of one corpus the browser holds.
_SELECTION_NOTE_BYTES = 1000


@dataclass(frozen=True, slots=True)
class CorpusReport:
    """One corpus's inputs to the report page.

    Attributes:
        evaluation: The directories of its test results.
        results: Its metrics.
        training_directories: Each trained run's directory of logs, by run name.
        model_name: The pretrained model that is fine-tuned, or None for a headline corpus.
        external_definitions: The definition of each checkpoint system and file system, by name.
    """

    evaluation: Evaluation
    results: CorpusResults
    training_directories: Mapping[str, Path]
    model_name: str | None
    external_definitions: Mapping[str, str]

    @property
    def line_styles(self) -> dict[str, charts.LineStyle]:
        """The style of each trained run."""
        return charts.assign_line_styles(self.evaluation, self.training_directories)


def _define_systems(corpora: Sequence[CorpusReport]) -> list[tuple[str, str]]:
    """List the title and definition of each system once."""
    definitions = (
        (
            get_system_title(system),
            corpus.external_definitions.get(system) or glossary.define_built_in_system(system, corpus.model_name),
        )
        for corpus in corpora
        for system in corpus.evaluation.runs_by_system
    )
    return list(dict.fromkeys(definitions))


def _count_stored_bytes(evaluation: Evaluation) -> int:
    """Sum the compressed size of a corpus's test articles and summaries."""
    directories = [evaluation.test_directory, *(output.summary_directory for output in evaluation.outputs)]
    return sum(path.stat().st_size for directory in directories for path in list_shard_paths(directory))


def _build_browsers(corpora: Sequence[CorpusReport], settings: ReportSettings, max_bytes: int) -> list[BrowserData]:
    """Divide `max_bytes` equally among the corpora. A small corpus's unused bytes go to the larger ones."""
    browsers: dict[int, BrowserData] = {}
    for index in sorted(range(len(corpora)), key=lambda index: _count_stored_bytes(corpora[index].evaluation)):
        corpus_bytes = max_bytes // (len(corpora) - len(browsers))
        browsers[index] = build_browser_data(corpora[index].evaluation, settings, corpus_bytes)
        if settings.browser_articles is None:
            max_bytes -= count_block_bytes(browsers[index].blocks)
    return [browsers[index] for index in range(len(corpora))]


def write_report_page(
    path: Path, corpora: Sequence[CorpusReport], sections: Sequence[ReportSection], settings: ReportSettings
) -> None:
    """Write the report. The browser of summaries gets the remainder of `MAX_PAGE_BYTES` after tables and charts.

    Args:
        path: The HTML file.
        corpora: The corpora, in the page's order.
        sections: The tables. Those without a measured figure are omitted.
        settings: The `report` parameters. A `browser_articles` other than None applies whatever the size.

    Raises:
        FaithsumError: If an artifact is missing, or a run's summaries are of other articles.
    """
    overviews = [build_corpus_overview(corpus.results) for corpus in corpora]
    max_points = charts.limit_curve_points(sum(len(corpus.training_directories) for corpus in corpora))
    context = {
        "conclusion": format_conclusion(overviews),
        "overviews": overviews,
        "system_definitions": _define_systems(corpora),
        "term_definitions": glossary.TERM_DEFINITIONS,
        "sections": select_measured_sections(sections),
        "corpora": corpora,
        "plot_area": charts,
        "max_points": max_points,
        "charts_by_corpus": [
            charts.build_training_charts(corpus.evaluation, corpus.training_directories, max_points)
            for corpus in corpora
        ],
        "finding_titles": list(FINDING_TITLES.values()),
        "settings": settings,
    }
    reserved_bytes = count_page_bytes("report.html", **context, browsers=[]) + _SELECTION_NOTE_BYTES * len(corpora)
    browsers = _build_browsers(corpora, settings, MAX_PAGE_BYTES - reserved_bytes)
    write_page(path, "report.html", **context, browsers=browsers)
    if (page_bytes := path.stat().st_size) > MAX_PAGE_BYTES:
        cause = (
            f"report.browser_articles is {settings.browser_articles}. Lower it, or set it to null"
            if settings.browser_articles
            else "its tables and plots alone exceed the size limit. Compare fewer corpora or systems in one workspace"
        )
        logger.warning("%s has %.1f MB and may open slowly, because %s.", path, page_bytes / 1e6, cause)
