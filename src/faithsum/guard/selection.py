"""Selection between a flagged sentence and its alternatives, by expected errors and loss of content."""

from collections.abc import Iterable
from itertools import islice

from faithsum.checking.api import Article, Task
from faithsum.guard.assessment import SummaryAssessment, SummaryAssessor
from faithsum.guard.candidates import CandidatePool, filter_near_duplicates
from faithsum.guard.edits import (
    filter_replacements,
    is_restatement,
    is_whole_sentence,
    remove_sentence,
    replace_sentence,
)
from faithsum.guard.quoting import QuotableSentences
from faithsum.guard.revision import Revision
from faithsum.guard.settings import GuardSettings

# In expected errors. The minimum of several noisy risk estimates underestimates the true risk.
_CANDIDATE_SENTENCE_COST = 0.1
# No classified sentence has a lower risk, and a smaller gain does not justify a change to a copied sentence.
_MIN_SENTENCE_RISK = 0.02
_GROUNDING_WEIGHT = 0.5


class SentenceSelector:
    """Edits a summary to minimize its risk plus the cost of the edit, minus its consensus with the candidates.

    Args:
        assessor: Assesses the edited summaries.
        article: The source document, whose sentences are alternatives.
        pool: The candidate summaries, whose sentences are alternatives too.
        settings: The guard's settings.
    """

    def __init__(
        self, assessor: SummaryAssessor, article: Article, pool: CandidatePool, settings: GuardSettings
    ) -> None:
        self._assessor, self._pool, self._settings = assessor, pool, settings
        self._quotable_sentences = QuotableSentences(article)

    def improve_summary(self, assessment: SummaryAssessment) -> Task[SummaryAssessment]:
        """Replace or remove flagged sentences, last first, so that the others keep their indices.

        Args:
            assessment: The summary to edit.

        Returns:
            A task that results in the assessment of the edited summary.
        """
        for index in reversed(range(len(assessment.sentences))):
            # A replacement may have merged two sentences.
            is_flagged = index < len(assessment.sentences) and assessment.sentences[index].is_flagged
            if is_flagged and is_whole_sentence(assessment, index):
                assessment = yield from self._select_best_edit(assessment, index)
        return assessment

    def _rank_replacements(self, assessment: SummaryAssessment, index: int, sentences: Iterable[str]) -> list[str]:
        def compute_priority(sentence: str) -> float:
            consensus = self._pool.compute_consensus(replace_sentence(assessment, index, sentence).text)
            return len(assessment.sentences) * consensus + _GROUNDING_WEIGHT * self._pool.compute_grounding(sentence)

        return sorted(filter_replacements(assessment, index, sentences), key=compute_priority, reverse=True)

    def _build_alternatives(self, assessment: SummaryAssessment, index: int) -> list[tuple[Revision, float]]:
        """Return summaries with another sentence at `index`, each with the fixed cost of that edit."""
        ranked_sentences = self._rank_replacements(assessment, index, self._pool.sentences)
        distinct_sentences = filter_near_duplicates(assessment.sentences[index].text, ranked_sentences)
        costs = dict.fromkeys(islice(distinct_sentences, self._settings.retries), _CANDIDATE_SENTENCE_COST)
        article_sentences = (
            sentence
            for sentence in self._quotable_sentences.select_sentences(assessment.text)
            if is_restatement(sentence, assessment.sentences[index].text)
        )
        for sentence in self._rank_replacements(assessment, index, article_sentences)[:1]:
            costs = {sentence: self._settings.quoting_cost, **costs}
        return [
            (replace_sentence(assessment, index, sentence), cost / len(assessment.sentences))
            for sentence, cost in costs.items()
        ]

    def _select_best_edit(self, assessment: SummaryAssessment, index: int) -> Task[SummaryAssessment]:
        compute_consensus, sentence = self._pool.compute_consensus, assessment.sentences[index]
        best_assessment, best_loss = assessment, assessment.risk - compute_consensus(assessment.text)
        alternatives = (
            (revision, cost - compute_consensus(revision.text))
            for revision, cost in self._build_alternatives(assessment, index)
        )
        for revision, cost in sorted(alternatives, key=lambda alternative: alternative[1]):
            # An alternative that would lose even with the minimum risk needs no model call.
            if assessment.risk - sentence.risk + _MIN_SENTENCE_RISK + cost < best_loss:
                edited = yield from self._assessor.assess_and_correct(revision)
                if edited.is_better_supported(assessment) and edited.risk + cost < best_loss:
                    best_assessment, best_loss = edited, edited.risk + cost
        # The NLI model fails to entail many true sentences, so a removal needs evidence of an error too.
        has_error = bool(sentence.suspected_errors) or sentence.claim.contradiction_log_odds > 0
        is_removable = best_assessment is assessment and sentence.is_unsupported and has_error
        if is_removable and (shortened_summary := remove_sentence(assessment, index)):
            edited = yield from self._assessor.assess_summary(shortened_summary)
            return min(assessment, edited, key=lambda option: option.risk - compute_consensus(option.text))
        return best_assessment
