"""SummaC-ZS and SummaC-Conv (Laban et al. 2022), from one matrix of NLI predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, product

import numpy as np

from faithsum.models.nli.predictor import NLIPredictor
from faithsum.models.nli.records import NLIPrediction
from faithsum.scoring.settings import ScoreSettings
from faithsum.scoring.splitting import load_sentence_splitter
from faithsum.scoring.summac.conv import ConvLayer
from faithsum.text.sentences import split_claims, split_sentences


@dataclass(frozen=True, slots=True)
class SummaCScores:
    """One summary's SummaC scores.

    Attributes:
        zs: `zs_entailment` minus the same statistic of contradiction, which may be discounted, from -1 to 1.
        zs_entailment: The mean, over the summary's sentences, of the maximum entailment by a document sentence.
        conv: The Conv layer's probability, or None without a layer.
        notes: Identifiers of the texts that were empty, truncated or split into windows.
    """

    zs: float
    zs_entailment: float
    conv: float | None
    notes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SelectedSentences:
    """The sentences of a document and its summary that remain after the settings' limits.

    Attributes:
        document: The premises.
        summary: The hypotheses.
        notes: Identifiers of the empty texts, and of the limits that removed a sentence.
    """

    document: list[str]
    summary: list[str]
    notes: tuple[str, ...]


def select_sentences(text_pairs: Sequence[tuple[str, str]], settings: ScoreSettings) -> list[SelectedSentences]:
    """Split texts into sentences, and apply the settings' limits.

    Args:
        text_pairs: (document, summary) pairs.
        settings: The sentence splitter and the limits.

    Returns:
        The sentences of each pair.
    """

    @cache  # Many summaries share a document.
    def split_text(text: str, is_summary: bool) -> tuple[list[str], bool]:
        if settings.sentence_splitter == "builtin":  # Punctuation alone is not a claim.
            sentences = split_claims(text) if is_summary else split_sentences(text)
            sentences = [sentence for sentence in sentences if any(map(str.isalnum, sentence))]
        else:
            sentences = load_sentence_splitter(settings.sentence_splitter)(text)
        kept_sentences = [sentence for sentence in sentences if len(sentence) >= settings.min_sentence_chars]
        return kept_sentences, len(kept_sentences) < len(sentences)

    selections = []
    for document_text, summary_text in text_pairs:
        document, document_has_short_sentences = split_text(document_text, is_summary=False)
        summary, summary_has_short_sentences = split_text(summary_text, is_summary=True)
        premises = document[: settings.max_document_sentences]
        note_conditions = {
            "empty_document": not document,
            "empty_summary": not summary,
            "short_sentences_dropped": document_has_short_sentences or summary_has_short_sentences,
            "document_cut": len(premises) < len(document),
            "summary_cut_for_conv": len(summary[: settings.max_conv_sentences]) < len(summary),
        }
        notes = tuple(note for note, applies in note_conditions.items() if applies)
        selections.append(SelectedSentences(premises, summary, notes))
    return selections


def aggregate_predictions(
    sentences: SelectedSentences, predictions: Sequence[NLIPrediction], layer: ConvLayer | None, settings: ScoreSettings
) -> SummaCScores:
    """Reduce one summary's NLI predictions to its scores.

    Args:
        sentences: The sentences of the document and the summary.
        predictions: The matrix of shape (document sentences, summary sentences), flattened in row-major order.
        layer: The Conv layer, or None to skip that score.
        settings: Supplies `discount_contradiction`, `max_conv_sentences` and `max_pair_tokens`.

    Returns:
        The summary's scores.
    """
    # As in the package, an empty text is one pair with neither entailment nor contradiction.
    probabilities = [(prediction.entailment, prediction.contradiction) for prediction in predictions] or [(0.0, 0.0)]
    matrix = np.array(probabilities).reshape(len(sentences.document) if predictions else 1, -1, 2)
    entailments, contradictions = matrix.max(axis=0).T
    if settings.is_contradiction_discounted:
        contradictions = contradictions * (1 - entailments)
    entailment, contradiction = float(entailments.mean()), float(contradictions.mean())
    conv = layer.compute_score(matrix[:, : settings.max_conv_sentences, 0]) if layer else None
    overlong_notes = ("long_pairs_cut" if settings.max_pair_tokens else "long_pairs_windowed",)
    notes = sentences.notes + (overlong_notes if any(prediction.overlong for prediction in predictions) else ())
    return SummaCScores(entailment - contradiction, entailment, conv, notes)


def compute_summac(
    text_pairs: Sequence[tuple[str, str]], nli: NLIPredictor, layer: ConvLayer | None, settings: ScoreSettings
) -> list[SummaCScores]:
    """Compute the SummaC scores of a batch of summaries.

    Args:
        text_pairs: (document, summary) pairs.
        nli: The NLI model.
        layer: The Conv layer, or None to skip that score.
        settings: The sentence splitter and the limits.

    Returns:
        The scores of each pair.
    """
    selections = select_sentences(text_pairs, settings)
    sentence_pairs = [pair for sentences in selections for pair in product(sentences.document, sentences.summary)]
    predictions = iter(nli.classify_pairs(sentence_pairs))
    return [
        aggregate_predictions(
            sentences, list(islice(predictions, len(sentences.document) * len(sentences.summary))), layer, settings
        )
        for sentences in selections
    ]
