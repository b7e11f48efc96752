"""Correction of any summary: select a candidate, correct its names, and replace its flagged sentences."""

from collections.abc import Callable, Sequence
from functools import partial

from faithsum.checking.api import Checker, CheckerModels, Request, SummaryAnalyzer, Task
from faithsum.guard.assessment import SummaryAssessment, SummaryAssessor
from faithsum.guard.candidates import CandidatePool
from faithsum.guard.records import GuardedSummary
from faithsum.guard.selection import SentenceSelector
from faithsum.guard.settings import GuardSettings
from faithsum.text.validation import validate_text_lists

# Maps (document index, sample count) pairs to further candidate summaries for each.
Sampler = Callable[[Sequence[tuple[int, int]]], list[list[str]]]

# In expected errors. Below this, the sentence of a one-sentence summary is not replaced, and a longer summary takes its
# replacements only from the given candidates and the article.
_MIN_RISK_FOR_SAMPLING = 0.25
# A multi-sentence sample takes longer to generate, and each of its sentences is an alternative.
_ONE_SENTENCE_SAMPLE_COUNT, _MULTI_SENTENCE_SAMPLE_COUNT = 12, 4


class Corrector:
    """Corrects summaries from their documents and from optional candidates. It needs no summarizer.

    Args:
        settings: The guard's settings, or None for the defaults.
        models: The NER and NLI models. By default, those that `settings` names, loaded on first use.
        worker_count: Worker processes for the rules, as for `Checker`.
    """

    def __init__(
        self,
        settings: GuardSettings | None = None,
        models: CheckerModels | None = None,
        *,
        worker_count: int | None = None,
    ) -> None:
        self._settings = settings or GuardSettings()
        self._checker = Checker(self._settings.build_check_settings(), models, worker_count=worker_count)

    def correct_summary(self, document: str, summary: str, candidates: Sequence[str] = ()) -> GuardedSummary:
        """Correct one summary.

        Args:
            document: The source text.
            summary: The summary to correct.
            candidates: Other summaries of `document`, best first. Their sentences may replace flagged ones, and a
                candidate that differs only in flagged sentences, and is better supported, may replace all of it.

        Returns:
            The corrected summary, with its remaining findings. Its `unguarded` is `summary`.

        Raises:
            FaithsumError: If `candidates` is not a list of strings.
        """
        (candidates,) = validate_text_lists(candidates=candidates)
        return self.correct_summaries([document], [[summary, *candidates]])[0]

    def correct_summaries(
        self, documents: Sequence[str], candidates: Sequence[Sequence[str]], sampler: Sampler | None = None
    ) -> list[GuardedSummary]:
        """Correct one summary of each of many documents, which share the model calls.

        Args:
            documents: The source texts.
            candidates: For each document, the summary to correct, followed by any other candidates, best first.
            sampler: Supplies further candidates for the summaries of high risk. It is called at most once.

        Returns:
            One result per document.
        """
        tasks = [
            (document, partial(_correct_candidates, document_candidates, index, self._settings))
            for index, (document, document_candidates) in enumerate(zip(documents, candidates, strict=True))
        ]
        return self._checker.run_document_tasks(tasks, {"sampler": sampler or _skip_sampling})


def _skip_sampling(requests: Sequence[tuple[int, int]]) -> list[list[str]]:
    return [[] for _ in requests]


def _select_sample_count(assessment: SummaryAssessment) -> int:
    if assessment.risk < _MIN_RISK_FOR_SAMPLING or not any(sentence.is_flagged for sentence in assessment.sentences):
        return 0
    return _MULTI_SENTENCE_SAMPLE_COUNT if len(assessment.sentences) > 1 else _ONE_SENTENCE_SAMPLE_COUNT


def _correct_candidates(
    candidates: Sequence[str], document_index: int, settings: GuardSettings, analyzer: SummaryAnalyzer
) -> Task[GuardedSummary]:
    original, article = candidates[0], analyzer.article
    if note := analyzer.find_skip_reason(original):
        return GuardedSummary(original, original, note=note)
    assessor = SummaryAssessor(analyzer, settings.max_doubt)
    assessment = yield from assessor.assess_best_candidate(candidates)
    sample_count = _select_sample_count(assessment) if settings.retries else 0
    # An empty request waits for the sampler too, so that all documents share the model calls that follow.
    outputs = yield Request("sampler", [(document_index, sample_count)] if sample_count else [])
    samples = [sample for output in outputs for sample in output]
    if (has_several_sentences := len(assessment.sentences) > 1) or assessment.risk >= _MIN_RISK_FOR_SAMPLING:
        pool = CandidatePool([*candidates, *samples], article, uses_lead=has_several_sentences)
        assessment = yield from SentenceSelector(assessor, article, pool, settings).improve_summary(assessment)
    errors = (error for sentence in assessment.sentences for error in sentence.suspected_errors)
    findings = tuple(error.build_finding(assessment.text, article) for error in errors)
    return GuardedSummary(
        assessment.text, original, findings, assessment.unsupported_sentences, edits=assessment.revision.edits
    )
