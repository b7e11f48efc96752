"""The input features of the risk model. Each increases with the probability of an error."""

import math
from collections import Counter
from itertools import pairwise
from statistics import fmean

from more_itertools import sliding_window

from faithsum.checking.analysis import SummaryAnalysis
from faithsum.checking.article import Article
from faithsum.checking.claims import Claim
from faithsum.checking.mentions import NAMES
from faithsum.text.lexicon import UNKNOWN_WORD_KEY

_PRONOUNS = frozenset({"he", "she", "they", "it", "his", "her"})
_REFERRING_WORDS = _PRONOUNS | {"the", "their"}


def _compute_novel_trigram_fraction(claim: Claim, article: Article) -> float:
    """Return the fraction of the claim's trigrams that its main source sentence lacks."""
    claim_keys = [word.key for word in claim.words]
    source_keys = [word.key for index in claim.source_sentence_indices[:1] for word in article.sentences[index].words]
    source_trigrams = set(sliding_window(source_keys, 3))
    return fmean([trigram not in source_trigrams for trigram in sliding_window(claim_keys, 3)] or [0])


def _count_repeated_words(claim: Claim, article: Article) -> int:
    """Count the stems that occur more often than in any source sentence, as in "Leeds beat Leeds"."""
    claim_counts = Counter(word.stem for word in claim.words if word.is_content and word.key != UNKNOWN_WORD_KEY)
    source_counts = [
        Counter(word.stem for word in article.sentences[index].words) for index in claim.source_sentence_indices
    ]
    return sum(count > max([1, *(counts[stem] for counts in source_counts)]) for stem, count in claim_counts.items())


def _count_misplaced_names(claim: Claim, article: Article) -> int:
    """Count the names that occur in the article, but not in the claim's main source sentence."""
    names = (mention for mention in claim.mentions if mention.category in NAMES)
    index_sets = (
        {index for word in name.words for index in article.inverted_index.get(word.stem, ())} for name in names
    )
    return sum(bool(indices) and indices.isdisjoint(claim.source_sentence_indices[:1]) for indices in index_sets)


def _count_discontinuities(analysis: SummaryAnalysis) -> int:
    """Count the sentences that start with a pronoun and whose source does not continue that of the previous one."""
    return sum(
        claim.words[0].key in _PRONOUNS
        and claim.source_sentence_indices[0] - previous.source_sentence_indices[0] not in (0, 1)
        for previous, claim in pairwise(analysis.claims)
        if previous.source_sentence_indices and claim.source_sentence_indices
    )


def _has_unintroduced_subject(first_claim: Claim, article: Article) -> bool:
    """Return whether the summary starts like a later sentence of the article, with "the actor" and no name."""
    if (
        first_claim.words[0].key not in _REFERRING_WORDS
        or not first_claim.source_sentence_indices
        or first_claim.source_sentence_indices[0] == 0
    ):
        return False
    has_name = any(mention.start_word <= 3 and mention.category in NAMES for mention in first_claim.mentions)
    source_words = article.sentences[first_claim.source_sentence_indices[0]].words
    return not has_name and [word.key for word in source_words[:2]] == [word.key for word in first_claim.words[:2]]


def compute_features(analysis: SummaryAnalysis) -> dict[str, float]:
    """Compute the features of a summary.

    Args:
        analysis: The analysis of a summary with at least one claim, with every sentence classified.

    Returns:
        The value of each feature, by its key in the weight files.
    """
    claims, article = analysis.claims, analysis.article
    return {
        "least_support": -min(claim.entailment_log_odds for claim in claims),
        "mean_support": -fmean(claim.entailment_log_odds for claim in claims),
        "most_conflict": max(claim.contradiction_log_odds for claim in claims),
        "mean_conflict": fmean(claim.contradiction_log_odds for claim in claims),
        "unmatched": math.log1p(len(analysis.presence_errors)),
        "misplaced": float(bool(analysis.substitution_errors or analysis.pronoun_errors)),
        "splicing": max(_compute_novel_trigram_fraction(claim, article) for claim in claims),
        "repeats": math.log1p(sum(_count_repeated_words(claim, article) for claim in claims)),
        "strays": math.log1p(sum(_count_misplaced_names(claim, article) for claim in claims)),
        "leaps": math.log1p(_count_discontinuities(analysis)),
        "unintroduced": float(_has_unintroduced_subject(claims[0], article)),
    }
