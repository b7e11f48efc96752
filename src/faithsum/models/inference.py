"""Preparation of a model for inference."""

import logging
from typing import Any

import torch
from torch import Tensor, nn

from faithsum.models.int8 import Int8Linear
from faithsum.runtime.hardware import describe_device, disable_heap_trimming, resolve_precision, select_device

logger = logging.getLogger(__name__)


class _PackedLinear(nn.Module):
    """A oneDNN linear layer that reorders its weights once, where `nn.Linear` reorders them in every call."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), 64)
        self._bias = None if linear.bias is None else linear.bias.detach()
        # Some models read `weight.dtype`.
        self.weight = linear.weight.new_empty(0)

    def forward(self, states: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(states, self._packed, self._bias, "none", [], "")


def _get_precision(model: Any) -> str:
    if any(isinstance(module, Int8Linear) for module in model.modules()):
        return "int8"
    return "bf16" if model.dtype == torch.bfloat16 else "fp32"


def prepare_for_inference(model: Any, *, large_batches: bool = False) -> Any:
    """Move a model to the selected device, freeze it, and prepack its CPU weights where that is faster.

    Args:
        model: A `transformers` model, which is modified in place. On a CPU it can no longer be trained or saved.
        large_batches: Whether each call has many rows, as in a classifier. On AVX2, torch's default fp32 matrix product
            is then faster than the prepacked one.

    Returns:
        `model`.
    """
    model.to(select_device()).eval().requires_grad_(False)
    logger.info("Running %s on %s in %s.", model.name_or_path, describe_device(), _get_precision(model))
    if model.device.type != "cpu":
        return model
    disable_heap_trimming()
    if model.dtype == torch.float32:
        should_pack = not (large_batches and torch.backends.cpu.get_cpu_capability() == "AVX2")
    else:
        should_pack = resolve_precision("auto") == "bf16"
    if should_pack and torch.backends.mkldnn.is_available():
        for name in [name for name, module in model.named_modules() if type(module) is nn.Linear]:
            model.set_submodule(name, _PackedLinear(model.get_submodule(name)))
    return model
