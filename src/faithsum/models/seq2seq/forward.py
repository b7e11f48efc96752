"""Selection of a model's forward pass, and verification of the packed one against the reference."""

import logging
from collections.abc import Sequence
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import torch
from torch import Tensor

from faithsum.models.seq2seq.batch import PackedSequences, Seq2SeqBatch, pack_pairs
from faithsum.models.seq2seq.packed import PackedForward
from faithsum.models.seq2seq.packed_cpu import CpuKernels
from faithsum.models.seq2seq.packed_cuda import CudaKernels, find_cuda_limitation
from faithsum.models.seq2seq.padded import PaddedForward
from faithsum.runtime.transfer import copy_to_device

logger = logging.getLogger(__name__)

# The largest relative error of the token losses that rounding explains.
_FP32_TOLERANCE, _AUTOCAST_TOLERANCE = 1e-3, 5e-2
# Why a model's packed pass failed verification. Decoding during validation must avoid that pass too.
_verification_failures: WeakKeyDictionary[Any, str] = WeakKeyDictionary()


class Seq2SeqForward(Protocol):
    """A teacher-forced pass in two steps, because entity alignment reads the encoder's states."""

    def encode_source(self, source: PackedSequences) -> Tensor:
        """Run the encoder.

        Args:
            source: The documents, on the model's device.

        Returns:
            States of shape (source tokens, width).
        """

    def compute_token_losses(self, encoded: Tensor, batch: Seq2SeqBatch) -> Tensor:
        """Run the decoder.

        Args:
            encoded: The encoder's states for `batch.source`.
            batch: The sources and their targets.

        Returns:
            The fp32 negative log-likelihood of each target token, of shape (target tokens,).
        """


def find_packing_limitation(model: Any) -> str | None:
    """Find what prevents a packed pass on the model's device, in the current autocast state.

    Args:
        model: An encoder-decoder model.

    Returns:
        The reason, or None if the packed pass is available.
    """
    config = model.config
    if config.model_type != "bart":
        return f"there is no packed pass for the model type {config.model_type}"
    if config.encoder_layerdrop or config.decoder_layerdrop:
        return "the packed pass has no LayerDrop"
    return _verification_failures.get(model) or (find_cuda_limitation(model) if model.device.type == "cuda" else None)


def select_forward(model: Any) -> Seq2SeqForward:
    """Select the fastest forward pass for the model's device, in the current autocast state.

    Args:
        model: An encoder-decoder model.

    Returns:
        The packed pass if it is available, and otherwise the padded reference.
    """
    if find_packing_limitation(model):
        return PaddedForward(model)
    return PackedForward(model, CudaKernels() if model.device.type == "cuda" else CpuKernels())


@torch.no_grad()
def _compare_with_reference(
    model: Any, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]
) -> str | None:
    def compute_losses(forward: Seq2SeqForward) -> Tensor:
        batch = copy_to_device(pack_pairs(sources, targets), model.device)
        return forward.compute_token_losses(forward.encode_source(batch.source), batch)

    expected = compute_losses(PaddedForward(model))
    try:
        actual = compute_losses(select_forward(model))
    except torch.OutOfMemoryError:
        raise
    except (RuntimeError, TypeError, AttributeError) as error:
        return f"the packed pass failed with {error!r}"
    tolerance = _AUTOCAST_TOLERANCE if torch.is_autocast_enabled(model.device.type) else _FP32_TOLERANCE
    if (actual - expected).norm() <= tolerance * (expected.norm() + 1):
        return None
    return f"the packed pass gives a loss of {actual.mean():.4f}, and the reference {expected.mean():.4f}"


def select_verified_forward(
    model: Any, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]
) -> Seq2SeqForward:
    """Select a forward pass after comparing the packed pass's losses with the reference's.

    Args:
        model: An encoder-decoder model. It is left in evaluation mode.
        sources: Token ids of the documents to compare on.
        targets: Token ids of their summaries.

    Returns:
        The packed pass if it is available and the losses agree. Otherwise the reference, and the reason is logged.
    """
    if not find_packing_limitation(model) and (failure := _compare_with_reference(model.eval(), sources, targets)):
        _verification_failures[model] = failure
    if limitation := find_packing_limitation(model):
        logger.info("Using the padded forward pass of transformers, because %s.", limitation)
    return select_forward(model)
