"""The checker's features and findings for labelled summaries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from faithsum.checking.checker import Checker
from faithsum.checking.features import compute_features
from faithsum.checking.fitting.labels import LabelledSummary, Range
from faithsum.checking.models import CheckerModels
from faithsum.checking.records import Finding
from faithsum.checking.settings import CheckSettings
from faithsum.text.words import find_claim_sentences


@dataclass(frozen=True, slots=True)
class Observation:
    """The checker's analysis of a labelled summary.

    Attributes:
        row: The summary and its labels.
        features: The inputs of the risk model.
        findings: The suspected errors.
        mention_ranges: The character ranges of all names, numbers and times in the summary.
        corrected_features: The features of `row.corrected_summary`, if there is one.
    """

    row: LabelledSummary
    features: dict[str, float]
    findings: tuple[Finding, ...]
    mention_ranges: tuple[Range, ...]
    corrected_features: dict[str, float] | None


def collect_observations(
    rows: Sequence[LabelledSummary], models: CheckerModels, settings: CheckSettings
) -> Iterator[Observation]:
    """Analyze labelled summaries.

    Args:
        rows: The summaries. Consecutive rows with the same document are analyzed together.
        models: The NER and NLI models.
        settings: The checker's settings.

    Yields:
        One observation per row.
    """
    checker = Checker(settings, models)
    for document, group in groupby(rows, key=lambda row: row.document):
        document_rows = list(group)
        texts = [
            text
            for row in document_rows
            for text in (row.summary, row.corrected_summary)
            if text and find_claim_sentences(text)
        ]
        analyses = {analysis.summary: analysis for analysis in checker.analyze_summaries(document, texts)}
        features = {text: compute_features(analysis) for text, analysis in analyses.items()}
        for row in document_rows:
            analysis = analyses[row.summary]
            mentions = (mention for claim in analysis.claims for mention in claim.mentions)
            ranges = tuple((mention.start, mention.end) for mention in mentions if mention.category != "pronoun")
            corrected_features = features.get(row.corrected_summary or "")
            yield Observation(row, features[row.summary], analysis.findings, ranges, corrected_features)
