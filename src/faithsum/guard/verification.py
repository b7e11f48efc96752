"""A second classification, against other premises, of the sentences on which the first is often wrong."""

from collections.abc import Sequence
from operator import attrgetter

from more_itertools import map_reduce

from faithsum.checking.api import Claim, SummaryAnalyzer, Task

_LONG_PREMISE_WORDS = 300


def _may_be_spliced(claim: Claim) -> bool:
    """Return whether `claim` is entailed, and may have attached one sentence's time or number to another's subject."""
    has_quantity = any(mention.category in ("time", "number") for mention in claim.mentions)
    return claim.entailment_log_odds > 0 and has_quantity and len(claim.source_sentence_indices) > 1


def verify_claims(claims: Sequence[Claim], original: str, analyzer: SummaryAnalyzer) -> Task[list[Claim]]:
    """Overrule the scores of claims whose premise was too short, or that splice two sentences.

    An unsupported claim is supported if a longer premise entails it. An entailed claim with a time or a number is
    unsupported if each of its two main source sentences contradicts it.

    Args:
        claims: The sentences of a summary, as analyzed.
        original: The summary before correction. Only its sentences get a longer premise, since a replacement must be
            entailed without one.
        analyzer: The analyzer of its document.

    Returns:
        A task that results in `claims`, each with the scores that apply.
    """
    requests: list[tuple[Claim, Sequence[int]]] = []
    for claim in claims:
        if _may_be_spliced(claim):
            requests += [(claim, [index]) for index in claim.source_sentence_indices[:2]]
        elif claim.entailment_log_odds < 0 and claim.sentence.span.get_text(claim.summary) in original:
            requests.append((claim, analyzer.article.select_evidence(claim.words, _LONG_PREMISE_WORDS)))
    results_by_sentence = map_reduce((yield from analyzer.classify_against(requests)), attrgetter("sentence"))
    return [_select_scores(claim, results_by_sentence.get(claim.sentence, [claim])) for claim in claims]


def _select_scores(claim: Claim, results: Sequence[Claim]) -> Claim:
    if claim.entailment_log_odds < 0:
        return results[0] if results[0].entailment_log_odds > 0 else claim
    weakest_contradiction = min(results, key=attrgetter("contradiction_log_odds"))
    return weakest_contradiction if weakest_contradiction.contradiction_log_odds > 0 else claim
