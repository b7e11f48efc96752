"""The checker, which gives each summary a risk and findings. All error detection goes through it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from more_itertools import chunked

from faithsum.checking.analysis import DEFAULT_OPTIONS, AnalysisOptions, SummaryAnalysis, SummaryAnalyzer
from faithsum.checking.features import compute_features
from faithsum.checking.models import CheckerModels, open_models
from faithsum.checking.records import Finding, Note
from faithsum.checking.risk import RiskModel, load_risk_model
from faithsum.checking.scheduling import Scheduler, select_chunk_size
from faithsum.checking.settings import CheckSettings
from faithsum.checking.tasks import ModelFunctions, Task
from faithsum.errors import FaithsumError

T = TypeVar("T")
DocumentTask = Callable[[SummaryAnalyzer], Task[T]]

# Bounds the number of indexed articles in memory.
_CPU_CHUNK_SIZE = 64
# A risk of 1 identifies a summary that was not checked.
_MAX_COMPUTED_RISK = 0.9999


@dataclass(frozen=True, slots=True)
class Result:
    """The checker's result for one summary.

    Attributes:
        entity_risk: From 0 to 1. It is 0 for a summary without claims, and 1 exactly when there is any other note.
        findings: The suspected errors, in order.
        note: The reason that no model was run, or None. With a note, there are no findings.
    """

    entity_risk: float
    findings: tuple[Finding, ...]
    note: Note | None = None


class Checker:
    """Finds entity errors in summaries.

    Args:
        settings: The checker's settings, or None for the defaults.
        models: The NER and NLI models. By default, those that `settings` names, loaded on first use.
        worker_count: Worker processes for the rules. With 0, none is started. With None, they are started only
            for many documents on a GPU.
    """

    def __init__(
        self,
        settings: CheckSettings | None = None,
        models: CheckerModels | None = None,
        *,
        worker_count: int | None = None,
    ) -> None:
        self._settings = settings or CheckSettings()
        self._models = (models or open_models(self._settings)).get_functions()
        self._risk_model = load_risk_model(self._settings.nli_model)
        self._scheduler = Scheduler(worker_count)
        self._analyzer: SummaryAnalyzer | None = None

    def check(self, document: str, summaries: Sequence[str]) -> list[Result]:
        """Check summaries of one document. The next call reuses the work if it has the same document.

        Args:
            document: The source text.
            summaries: Its summaries.

        Returns:
            One result per summary.
        """
        task = partial(_check_summaries, summaries, self._risk_model, self._get_analyzer(document))
        return self._scheduler.run_tasks([task], self._models)[0]

    def check_documents(self, documents: Sequence[str], summaries: Sequence[Sequence[str]]) -> list[list[Result]]:
        """Check summaries of many documents, which share the model calls.

        Args:
            documents: The source texts.
            summaries: For each document, its summaries.

        Returns:
            For each document, one result per summary.
        """
        pairs = list(zip(documents, summaries, strict=True))
        if len(pairs) <= 1:
            return [self.check(*pair) for pair in pairs]
        tasks = ((document, partial(_check_summaries, texts, self._risk_model)) for document, texts in pairs)
        chunks = chunked(tasks, select_chunk_size(_CPU_CHUNK_SIZE))
        return [results for chunk in chunks for results in self.run_document_tasks(chunk)]

    def analyze_summaries(
        self, document: str, summaries: Sequence[str], options: AnalysisOptions = DEFAULT_OPTIONS
    ) -> list[SummaryAnalysis]:
        """Compute per-sentence scores and findings. Unlike `check`, this does not test the language.

        Args:
            document: The source text. The next call reuses the work if it has the same document.
            summaries: Its summaries.
            options: The steps to run.

        Returns:
            One analysis per summary.

        Raises:
            FaithsumError: If `document` has no words.
        """
        analyzer = self._get_analyzer(document)
        if not analyzer.article.sentences:
            raise FaithsumError(f"`document` must have at least one word, got {document[:40]!r}.")
        return self._scheduler.run_tasks([partial(analyzer.analyze_summaries, summaries, options)], self._models)[0]

    def run_document_tasks(
        self, tasks: Sequence[tuple[str, DocumentTask[T]]], extra_models: ModelFunctions | None = None
    ) -> list[T]:
        """Run logic that analyzes summaries repeatedly, with the model calls of all documents batched together.

        A task gets its analyses with `yield from analyzer.analyze_summaries(summaries, options)`.

        Args:
            tasks: Pairs of a document and a generator function, which is called with that document's analyzer. The
                function and its result must be picklable, because it may run in a worker process.
            extra_models: Functions for the requests that the tasks yield besides those for the NER and NLI models.

        Returns:
            Each task's result, in order.

        Raises:
            FaithsumError: If a worker process exits.
        """
        factories = [partial(_start_task, document, task, self._settings) for document, task in tasks]
        return self._scheduler.run_tasks(factories, {**self._models, **(extra_models or {})})

    def _get_analyzer(self, document: str) -> SummaryAnalyzer:
        if self._analyzer is None or self._analyzer.article.text != document:
            self._analyzer = SummaryAnalyzer(document, self._settings)
        return self._analyzer


def _start_task(document: str, task: DocumentTask[T], settings: CheckSettings) -> Task[T]:
    """Index the document in the process that runs its task."""
    return task(SummaryAnalyzer(document, settings))


def _check_summaries(summaries: Sequence[str], risk_model: RiskModel, analyzer: SummaryAnalyzer) -> Task[list[Result]]:
    notes = {summary: analyzer.find_skip_reason(summary) for summary in summaries}
    results = {text: Result(float(note != "empty_summary"), (), note) for text, note in notes.items() if note}
    for analysis in (yield from analyzer.analyze_summaries([summary for summary in notes if summary not in results])):
        # Rounding hides that batching changes fp32 model outputs in the sixth digit.
        risk = min(round(risk_model.compute_risk(compute_features(analysis)), 4), _MAX_COMPUTED_RISK)
        results[analysis.summary] = Result(risk, analysis.findings)
    return [results[summary] for summary in summaries]
