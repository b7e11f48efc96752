"""The two scoring functions and the adaptive margin ranking loss."""

import torch
from pykeen.losses import MarginRankingLoss
from pykeen.nn.modules import ComplExInteraction
from torch import Tensor, nn

_HINGE_LOSS = MarginRankingLoss(margin=0.0, reduction="sum")


class CosineScore(nn.Module):
    """The scaled cosine similarity of an entity and a sentence (Eq. 17).

    Args:
        scale: The multiplier of the similarity.
    """

    def __init__(self, scale: float) -> None:
        super().__init__()
        self.scale = scale

    def forward(self, entities: Tensor, sentences: Tensor) -> Tensor:
        """Score each entity against the sentence in the same row.

        Args:
            entities: Entity states, of shape (triplets, width).
            sentences: Sentence states, of the same shape.

        Returns:
            Scores in fp32, of shape (triplets,).
        """
        return self.scale * nn.functional.cosine_similarity(entities.float(), sentences.float(), dim=-1)


class ComplExScore(nn.Module):
    """The ComplEx score of a referent and a reference (Eq. 24), with a learned relation initialized to 1 + 0i.

    Args:
        width: The size of a state. It must be even: adjacent columns are a real and an imaginary part.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.relation = nn.Parameter(torch.tensor([1.0, 0.0]).repeat(width // 2))
        self.interaction = ComplExInteraction()

    def forward(self, referents: Tensor, references: Tensor) -> Tensor:
        """Score each referent against the reference in the same row.

        Args:
            referents: Referent states, of shape (triplets, width).
            references: Reference states, of the same shape.

        Returns:
            Scores in fp32, of shape (triplets,).
        """
        # For real-valued tensors, PyKEEN computes a different score without a warning.
        referent, relation, reference = (
            torch.complex(*vector.float().unflatten(-1, (-1, 2)).unbind(-1))
            for vector in (referents, self.relation.expand_as(referents), references)
        )
        return self.interaction(referent, relation, reference)


def compute_adaptive_margin_loss(
    positive_scores: Tensor, negative_scores: Tensor, margins: Tensor, weights: Tensor
) -> Tensor:
    """Compute Eq. 3: the sum of `weights * max(0, negative_scores - positive_scores + margins)`.

    Args:
        positive_scores: A tensor of shape (triplets,).
        negative_scores: A tensor of the same shape.
        margins: Each triplet's margin.
        weights: Each triplet's non-negative weight.

    Returns:
        A scalar, which is 0 if there are no triplets.
    """
    # PyKEEN accepts only a constant margin and no weights, so both are folded into the scores.
    return _HINGE_LOSS(weights * positive_scores, weights * (negative_scores + margins))
