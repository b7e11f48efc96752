import pytest
import torch

from faithsum.models.dropout import Dropout


def test_dropout_masks_have_the_rate_and_are_uncorrelated():
    dropout, ones = Dropout(), torch.ones(200_000)
    torch.manual_seed(0)
    masks = torch.stack([dropout(ones, 0.1) for _ in range(8)])
    assert (masks == 0).float().mean().item() == pytest.approx(0.1, abs=0.002)
    assert masks.mean().item() == pytest.approx(1, abs=0.003)
    assert (masks.corrcoef() - torch.eye(8)).abs().max() < 0.015


def test_dropout_mask_is_independent_of_earlier_batches():
    fresh, used = Dropout(), Dropout()
    used(torch.ones(1_000_000), 0.1)
    masks = []
    for dropout in (fresh, used):
        torch.manual_seed(3)
        masks.append(dropout(torch.ones(1000), 0.1))
    assert torch.equal(*masks)
