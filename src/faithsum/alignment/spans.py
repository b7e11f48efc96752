"""The span head and ESpan-DIoU (Eq. 12-16). They run in fp32, because bf16 rounds position 601 to 600."""

import torch
from torch import Tensor, nn

_EPSILON = 1e-7


class SpanHead(nn.Module):
    """A regressor of the token range of an entity's referent in its document (Eq. 12 and 23).

    Args:
        input_width: The size of the input features.
        max_tokens: The maximum source length.
    """

    def __init__(self, input_width: int, max_tokens: int) -> None:
        super().__init__()
        self.max_tokens = max_tokens
        self.linear = nn.Linear(input_width, 2)
        # The initial span is inside [0, max_tokens], because the clamp has no gradient outside it.
        nn.init.zeros_(self.linear.weight)
        with torch.no_grad():
            self.linear.bias.copy_(torch.tensor([0.1, 0.5]))

    def forward(self, features: Tensor) -> Tensor:
        """Predict one span for each triplet.

        Args:
            features: A tensor of shape (triplets, input width).

        Returns:
            Unordered endpoints in [0, max_tokens], of shape (triplets, 2).
        """
        with torch.autocast(features.device.type, enabled=False):
            # Unit-length features prevent a single optimizer step from saturating the clamp.
            fractions = self.linear(nn.functional.normalize(features.float(), dim=-1))
        return (fractions * self.max_tokens).clamp(0, self.max_tokens)


def _sort_endpoints(spans: Tensor) -> tuple[Tensor, Tensor]:
    first, second = spans.float().unbind(-1)
    return torch.minimum(first, second), torch.maximum(first, second)


def compute_span_iou(predicted_spans: Tensor, gold_spans: Tensor) -> Tensor:
    """Compute the intersection over union (Eq. 13), with sorted endpoints and the overlap clamped at 0.

    Args:
        predicted_spans: Half-open token ranges, of shape (triplets, 2).
        gold_spans: The entities' token ranges, of the same shape.

    Returns:
        Values in [0, 1], of shape (triplets,).
    """
    (start, end), (gold_start, gold_end) = _sort_endpoints(predicted_spans), _sort_endpoints(gold_spans)
    overlap = (torch.minimum(end, gold_end) - torch.maximum(start, gold_start)).clamp(min=0)
    return overlap / ((end - start) + (gold_end - gold_start) - overlap + _EPSILON)


def compute_span_diou(predicted_spans: Tensor, gold_spans: Tensor) -> Tensor:
    """Compute Eq. 14: the IoU minus the squared ratio of the centers' distance to the enclosing width.

    Args:
        predicted_spans: Half-open token ranges, of shape (triplets, 2).
        gold_spans: The entities' token ranges, of the same shape.

    Returns:
        Values in [-1, 1], of shape (triplets,).
    """
    (start, end), (gold_start, gold_end) = _sort_endpoints(predicted_spans), _sort_endpoints(gold_spans)
    enclosing_width = torch.maximum(end, gold_end) - torch.minimum(start, gold_start)
    center_distance = ((gold_start - start) + (gold_end - end)) / 2
    return compute_span_iou(predicted_spans, gold_spans) - center_distance**2 / (enclosing_width**2 + _EPSILON)


def compute_margin_scale(predicted_spans: Tensor, gold_spans: Tensor) -> Tensor:
    """Compute λ (Eq. 15-16): 1 for an exact span, approaching 3 for a distant one.

    Args:
        predicted_spans: Half-open token ranges, of shape (triplets, 2).
        gold_spans: The entities' token ranges, of the same shape.

    Returns:
        A tensor of shape (triplets,), which may be empty.
    """
    return (2.0 - compute_span_diou(predicted_spans, gold_spans)).clamp(1, 3)


def compute_best_constant_scale(gold_spans: Tensor, max_tokens: int) -> float:
    """Search a grid for the constant span with the lowest mean λ: the baseline of a head that ignores its input.

    Args:
        gold_spans: The entities' half-open token ranges, of shape (triplets, 2).
        max_tokens: The maximum source length.

    Returns:
        That span's mean λ.
    """
    grid = torch.cat([torch.arange(min(32, max_tokens)), torch.linspace(0, max_tokens, 65)])
    candidates = torch.combinations(grid.unique(), 2)
    return min(
        compute_margin_scale(chunk[:, None], gold_spans[None]).mean(dim=1).min().item()
        for chunk in candidates.split(256)
    )
