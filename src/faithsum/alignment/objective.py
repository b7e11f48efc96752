"""The alignment losses of Eq. 18 and 25, and their diagnostic metrics."""

import torch
from torch import Tensor

from faithsum.alignment.batch import EntityBatch
from faithsum.alignment.heads import TripletScores
from faithsum.alignment.ranking import compute_adaptive_margin_loss
from faithsum.alignment.settings import LossSettings, Method
from faithsum.alignment.spans import compute_margin_scale, compute_span_iou


def _compute_triplet_scales(scores: TripletScores, settings: LossSettings) -> Tensor:
    """Compute each triplet's λ. It is not detached, because it is the span head's only source of gradient."""
    if not settings.adaptive:
        return torch.ones_like(scores.positive)
    return compute_margin_scale(scores.predicted_spans, scores.gold_spans)


def compute_alignment_losses(
    method_scores: dict[Method, TripletScores], batch: EntityBatch, settings: LossSettings
) -> dict[str, Tensor]:
    """Compute each method's weighted loss: the mean over an entity's triplets, then over the step's entities.

    Args:
        method_scores: The output of `AlignmentHeads` for `batch`.
        batch: The micro-batch's index tensors.
        settings: The margin and the methods' weights.

    Returns:
        This micro-batch's part of each loss, as a scalar. A method without triplets in `batch` has no entry.
    """
    method_weights = {"sentence": settings.sentence_weight, "reference": settings.reference_weight}
    return {
        method: compute_adaptive_margin_loss(
            scores.positive,
            scores.negative,
            _compute_triplet_scales(scores, settings) * settings.base_margin,
            batch.triplets[method].weights * method_weights[method],
        )
        for method, scores in method_scores.items()
    }


def compute_margin_metrics(
    method_scores: dict[Method, TripletScores], step_triplet_count: Tensor, settings: LossSettings
) -> dict[str, Tensor]:
    """Compute the diagnostic metrics of one micro-batch, over the triplets of all methods.

    Args:
        method_scores: The output of `AlignmentHeads` for the micro-batch.
        step_triplet_count: The number of triplets in the whole step, as a scalar.
        settings: The margin settings.

    Returns:
        Scalars: the range of λ (Appendix D.2.2), and this micro-batch's part of three means over the step. They are
        the span IoU, the fraction of triplets with a nonzero hinge loss, and the fraction ranked correctly.
    """
    scores = TripletScores._make(torch.cat(column).detach() for column in zip(*method_scores.values(), strict=True))
    weight = 1 / step_triplet_count
    scales = _compute_triplet_scales(scores, settings)
    score_differences = scores.positive - scores.negative
    return {
        "lambda_min": scales.min(),
        "lambda_max": scales.max(),
        "span_iou": (compute_span_iou(scores.predicted_spans, scores.gold_spans) * weight).sum(),
        "open_hinges": ((score_differences < scales * settings.base_margin) * weight).sum(),
        "ranked_right": ((score_differences > 0) * weight).sum(),
    }
