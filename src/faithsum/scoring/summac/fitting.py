"""Fit SummaC-Conv's layer for an NLI model, on true and corrupted claims about real articles."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray
from tqdm import tqdm

from faithsum.errors import FaithsumError
from faithsum.models.nli.predictor import NLIPredictor
from faithsum.scoring.rouge import extract_stems
from faithsum.scoring.summac.conv import BIN_COUNT, FittedLayer, compute_histogram
from faithsum.scoring.summac.corruptions import corrupt_claim
from faithsum.stats.bootstrap import compute_auc
from faithsum.stats.logistic import fit_logistic_regression
from faithsum.text.sentences import split_sentences

MIN_ARTICLES = 20
_MAX_PREMISES = 8
_CLAIM_LENGTH_RANGE = range(6, 41)
# A reference sentence is assumed true if one sentence of the article contains this fraction of its stems.
_MIN_SUPPORTED_FRACTION = 0.75
_HELD_OUT_INTERVAL = 4
_RIDGE_PENALTY = 1.0
_CONTRAST_BATCH_SIZE = 32


@dataclass(frozen=True, slots=True)
class Contrast:
    """A positive and a negative example from one article.

    Attributes:
        true_claim: A sentence that the article supports.
        corrupted_claim: The same sentence after one edit that makes it false.
        premises: The article's sentences with the largest stem overlap with the two claims.
    """

    true_claim: str
    corrupted_claim: str
    premises: tuple[str, ...]


def build_contrast(document: str, reference: str, random_generator: Random) -> Contrast | None:
    """Select a claim about an article, and corrupt it.

    Args:
        document: The article. Its sentences are the claims if the reference has no usable one.
        reference: Its summary, which may be empty. Only sentences that the article supports are used.
        random_generator: Selects the claim and the edit.

    Returns:
        The contrast, or None if no sentence of 6 to 40 words can be corrupted.
    """
    stems_by_sentence = {sentence: set(extract_stems(sentence)) for sentence in split_sentences(document)}

    def is_supported(claim: str) -> bool:
        claim_stems = set(extract_stems(claim))
        return any(
            len(claim_stems & sentence_stems) >= _MIN_SUPPORTED_FRACTION * len(claim_stems)
            for sentence_stems in stems_by_sentence.values()
        )

    reference_claims = list(filter(is_supported, split_sentences(reference)))
    claims = random_generator.sample(reference_claims, len(reference_claims))
    claims += random_generator.sample(list(stems_by_sentence), len(stems_by_sentence))
    for claim in claims:
        if len(extract_stems(claim)) not in _CLAIM_LENGTH_RANGE:
            continue
        if corrupted_claim := corrupt_claim(claim, document, random_generator):
            query_stems = {*extract_stems(claim), *extract_stems(corrupted_claim)}
            ranked_sentences = sorted(
                (-len(query_stems & sentence_stems), sentence) for sentence, sentence_stems in stems_by_sentence.items()
            )
            return Contrast(claim, corrupted_claim, tuple(sentence for _, sentence in ranked_sentences[:_MAX_PREMISES]))
    return None


def sample_contrasts(articles: Iterable[tuple[str, str]], article_count: int, seed: int) -> list[Contrast]:
    """Build contrasts from a random sample of articles.

    Args:
        articles: (document, reference) pairs.
        article_count: The sample size.
        seed: The seed of the sample and of the edits.

    Returns:
        One contrast for each sampled article that has a sentence that can be corrupted.
    """
    random_generator = Random(seed)
    sampled_articles = heapq.nsmallest(article_count, articles, key=lambda _: random_generator.random())
    return [contrast for article in sampled_articles if (contrast := build_contrast(*article, random_generator))]


def _compute_claim_histograms(contrasts: list[Contrast], nli: NLIPredictor) -> Iterator[list[NDArray[np.int64]]]:
    for batch in chunked(tqdm(contrasts, desc="Fitting Conv", unit="doc"), _CONTRAST_BATCH_SIZE):
        pairs = [
            (premise, claim)
            for contrast in batch
            for claim in (contrast.true_claim, contrast.corrupted_claim)
            for premise in contrast.premises
        ]
        predictions = nli.classify_pairs(pairs)
        entailment_by_pair = {pair: prediction.entailment for pair, prediction in zip(pairs, predictions, strict=True)}
        for contrast in batch:
            claims = contrast.true_claim, contrast.corrupted_claim
            yield [
                compute_histogram([entailment_by_pair[premise, claim] for premise in contrast.premises])
                for claim in claims
            ]


def fit_weights(histograms: NDArray[np.int64]) -> tuple[NDArray[np.float64], float]:
    """Fit the bins' weights by logistic regression.

    The lowest bin's weight is 0, so an unrelated sentence does not change a score, and excerpts can replace whole
    articles. The weights are non-decreasing, so higher entailment never lowers a score.

    Args:
        histograms: Counts of shape (articles, 2, `BIN_COUNT`), with the true claim before the corrupted one.

    Returns:
        The weights, of shape (`BIN_COUNT`,), and the bias.
    """
    cumulative_counts = histograms[..., ::-1].cumsum(-1)[..., ::-1][..., 1:].reshape(-1, BIN_COUNT - 1)
    features = np.column_stack([cumulative_counts, np.ones(len(cumulative_counts))])
    penalties = np.append(np.full(BIN_COUNT - 1, _RIDGE_PENALTY), 0.0)
    coefficients = fit_logistic_regression(features, np.tile([1.0, 0.0], len(histograms)), penalties, BIN_COUNT - 1)
    return np.append(0.0, coefficients[:-1].cumsum()), float(coefficients[-1])


def fit_layer(contrasts: list[Contrast], nli: NLIPredictor) -> FittedLayer:
    """Fit a Conv layer on three quarters of the contrasts, and evaluate it on the rest.

    Args:
        contrasts: One contrast per article.
        nli: The NLI model to fit the layer for.

    Returns:
        The layer with its held-out metrics.

    Raises:
        FaithsumError: If there are fewer than `MIN_ARTICLES` contrasts.
    """
    if len(contrasts) < MIN_ARTICLES:
        raise FaithsumError(
            f"Only {len(contrasts)} articles contain a sentence that can be corrupted, and Conv needs "
            f"{MIN_ARTICLES}. Pass more articles, in English and not lower-cased."
        )
    histograms = np.array(list(_compute_claim_histograms(contrasts, nli)))
    is_held_out = np.arange(len(contrasts)) % _HELD_OUT_INTERVAL == 0
    weights, bias = fit_weights(histograms[~is_held_out])
    true_logits, corrupted_logits = (histograms[is_held_out] @ weights + bias).T
    return FittedLayer(
        nli_model=nli.checkpoint.name,
        nli_revision=nli.checkpoint.revision,
        weights=tuple(weights.round(6).tolist()),
        bias=round(bias, 6),
        training_articles=int((~is_held_out).sum()),
        held_out_articles=len(true_logits),
        held_out_accuracy=round(float(np.mean([true_logits > 0, corrupted_logits <= 0])), 4),
        held_out_auc=round(
            compute_auc(np.repeat([True, False], len(true_logits)), np.append(true_logits, corrupted_logits)), 4
        ),
    )
