"""The risk of each sentence of a candidate summary, from the checker's analysis."""

from collections.abc import Sequence
from dataclasses import dataclass

from faithsum.checking.api import AnalysisOptions, Claim, SummaryAnalyzer, SuspectedError, Task
from faithsum.guard.invented_quotations import find_invented_quotations
from faithsum.guard.name_correction import propose_corrections
from faithsum.guard.revision import Revision
from faithsum.guard.risk import compute_error_score, compute_risk
from faithsum.guard.verification import verify_claims
from faithsum.text.sentences import Span
from faithsum.text.words import find_words

# In expected errors. A finding is often an error of a type that `compute_risk` does not cover.
_FINDING_COST = 0.1
# Nearly certain to be an error, though often a harmless paraphrase.
_INVENTED_QUOTATION_COST = 0.5

# Entities are not substituted, because half of the substitutions that the base NLI model accepted were wrong too.
_ASSESSMENT_OPTIONS = AnalysisOptions(classified_sentences="abstractive", substitute_entities=False)


@dataclass(frozen=True, slots=True)
class SentenceAssessment:
    """The guard's assessment of one sentence.

    Attributes:
        claim: The sentence, with its NLI scores.
        suspected_errors: The errors that the checker suspects in it.
        risk: Its expected number of errors.
        is_flagged: Whether it may be replaced. It has a suspected error or an invented quotation, or it is
            unsupported with an error score above `max_doubt`.
        is_unsupported: Whether it has an entailment probability below 0.5, or an invented quotation.
    """

    claim: Claim
    suspected_errors: tuple[SuspectedError, ...]
    risk: float
    is_flagged: bool
    is_unsupported: bool

    @property
    def text(self) -> str:
        """The text of the sentence."""
        return self.claim.sentence.span.get_text(self.claim.summary)

    def is_better_supported(self, original: "SentenceAssessment") -> bool:
        """Test whether this sentence may replace another.

        Args:
            original: The sentence to replace.

        Returns:
            Whether this one is entailed, has no suspected error, and is no less entailed than `original`.
        """
        if self.is_unsupported or self.suspected_errors:
            return False
        if original.is_unsupported or not self.claim.is_classified:
            return True
        return original.claim.is_classified and self.claim.entailment_log_odds >= original.claim.entailment_log_odds


@dataclass(frozen=True, slots=True)
class SummaryAssessment:
    """The guard's assessment of one summary.

    Attributes:
        revision: The summary, with its edits.
        sentences: The assessment of each of its sentences.
    """

    revision: Revision
    sentences: tuple[SentenceAssessment, ...]

    @property
    def text(self) -> str:
        """The text of the summary."""
        return self.revision.text

    @property
    def risk(self) -> float:
        """The expected number of errors in the summary."""
        return sum(sentence.risk for sentence in self.sentences)

    @property
    def unsupported_sentences(self) -> tuple[str, ...]:
        """The texts of the sentences that the article does not entail."""
        return tuple(sentence.text for sentence in self.sentences if sentence.is_unsupported)

    def is_better_supported(self, original: "SummaryAssessment") -> bool:
        """Test whether this summary may replace another.

        Args:
            original: The summary to replace.

        Returns:
            Whether it changes only flagged sentences, and has new sentences that are all better supported than those.
        """
        texts, original_texts = ({sentence.text for sentence in summary.sentences} for summary in (self, original))
        removed = [sentence for sentence in original.sentences if sentence.text not in texts]
        added = [sentence for sentence in self.sentences if sentence.text not in original_texts]
        return bool(removed and added) and all(
            old.is_flagged and new.is_better_supported(old) for old in removed for new in added
        )


class SummaryAssessor:
    """Assesses the candidate summaries of one document.

    Args:
        analyzer: The checker's analyzer of the document, which caches the model outputs.
        max_error_score: An unsupported sentence with a higher error score is flagged.
    """

    def __init__(self, analyzer: SummaryAnalyzer, max_error_score: float) -> None:
        self._analyzer, self._max_error_score = analyzer, max_error_score

    def assess_best_candidate(self, candidates: Sequence[str]) -> Task[SummaryAssessment]:
        """Assess the first candidate, or a later one that omits a suspected mention and is better supported.

        Args:
            candidates: At least one summary, best first.

        Returns:
            A task that results in the assessment of the selected summary, with its names corrected.
        """
        original = Revision(candidates[0])
        best = yield from self.assess_and_correct(original)
        for candidate in candidates[1:]:
            errors = (error for sentence in best.sentences for error in sentence.suspected_errors)
            mentions = (best.text[error.mention.start : error.mention.end] for error in errors)
            if not all(mention in candidate for mention in mentions) and find_words(candidate):
                revision = original.replace_ranges([(0, len(original.text), candidate)], "other_candidate")
                assessment = yield from self.assess_and_correct(revision)
                best = assessment if assessment.is_better_supported(best) else best
        return best

    def assess_and_correct(self, summary: Revision) -> Task[SummaryAssessment]:
        """Assess a summary, with names and pronouns corrected where the article entails the corrected sentence.

        Args:
            summary: The summary.

        Returns:
            A task that results in the assessment, whose `revision` may have more edits than `summary`.
        """
        assessment = yield from self.assess_summary(summary)
        # Last first, so that an edit moves no range that is still to be edited.
        for index, sentence in reversed(list(enumerate(assessment.sentences))):
            corrections = propose_corrections(sentence.claim, sentence.suspected_errors, self._analyzer.article)
            revision = assessment.revision
            for start, end, replacement, reason in sorted(corrections, reverse=True):
                revision = revision.replace_ranges([(start, end, replacement)], reason)
            if revision != assessment.revision:
                edited = yield from self.assess_summary(revision)
                is_aligned = len(edited.sentences) == len(assessment.sentences)
                if is_aligned and not edited.sentences[index].is_unsupported and edited.risk < assessment.risk:
                    assessment = edited
        return assessment

    def assess_summary(self, summary: Revision) -> Task[SummaryAssessment]:
        """Assess a summary as it is.

        Args:
            summary: The summary.

        Returns:
            A task that results in the assessment.
        """
        (analysis,) = yield from self._analyzer.analyze_summaries([summary.text], _ASSESSMENT_OPTIONS)
        claims = yield from verify_claims(analysis.claims, summary.original, self._analyzer)
        quotations = find_invented_quotations(analysis.summary, analysis.article)
        sentences = (
            self._assess_sentence(claim, errors, quotations)
            for claim, errors in zip(claims, analysis.errors_by_claim, strict=True)
        )
        return SummaryAssessment(summary, tuple(sentences))

    def _assess_sentence(
        self, claim: Claim, errors: tuple[SuspectedError, ...], invented_quotations: Sequence[Span]
    ) -> SentenceAssessment:
        risk, is_flagged, is_unsupported = _FINDING_COST * len(errors), bool(errors), claim.entailment_log_odds < 0
        if claim.is_classified:
            error_score = compute_error_score(claim)
            risk += compute_risk(error_score)
            is_flagged = is_flagged or (is_unsupported and error_score > self._max_error_score)
        start, end = claim.words[0].start, claim.words[-1].end
        if any(span.start_char < end and start < span.end_char for span in invented_quotations):
            risk, is_flagged, is_unsupported = risk + _INVENTED_QUOTATION_COST, True, True
        return SentenceAssessment(claim, errors, risk, is_flagged, is_unsupported)
