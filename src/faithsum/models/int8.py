"""Linear layers in 8-bit integers, which an x86 CPU without bf16 multiplies twice as fast as fp32."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

# Typical news text, for estimating the median and standard deviation of each layer's inputs.
CALIBRATION_TEXT = (
    "The council voted on Tuesday to close the old bridge, after engineers from Leeds found cracks in three "
    "of its piers. Mayor Ann Lee said that repairs would cost $4 million."
)
# Without VNNI, two products are added in 16 bits: 2 * 255 * 64 still fits.
_MAX_QUANTIZED_WEIGHT = 64
_ZERO_POINT = 128


class Int8Linear(nn.Module):
    """A quantized linear layer with one scale per input row, so that no result depends on the rest of its batch.

    A few input columns are far larger than the others, and would use the whole 8-bit range. So each column's median
    moves into the bias, and half of its standard deviation (on a log scale) into the weights.

    Args:
        linear: The fp32 layer.
        calibration_inputs: Typical inputs of `linear`, of shape (rows, input width).
    """

    def __init__(self, linear: nn.Linear, calibration_inputs: Tensor) -> None:
        super().__init__()
        weight = linear.weight.detach()
        median, deviation = calibration_inputs.median(0).values, calibration_inputs.std(0)
        smoothing = (weight.norm(dim=0).clamp(min=1e-4) / (deviation + deviation.mean()).clamp(min=1e-4)).sqrt()
        self._smoothing, self._shift = smoothing, -median * smoothing
        self._bias = nn.functional.linear(median, weight, linear.bias)
        weight = weight / smoothing
        self._scales = torch.maximum(weight.amax(1), -weight.amin(1)).clamp(min=1e-12) / _MAX_QUANTIZED_WEIGHT
        self._packed = torch.ops.onednn.qlinear_prepack(weight.div_(self._scales[:, None]).round_().char(), None)
        self._weight_zero_points = torch.zeros(len(weight), dtype=torch.long)
        self._rounding_offset = torch.tensor(_ZERO_POINT + 0.5)
        # Some models read `weight.dtype`.
        self.weight = weight.new_empty(0)

    def forward(self, states: Tensor) -> Tensor:
        """Apply the layer.

        Args:
            states: fp32, of shape (..., input width).

        Returns:
            An fp32 tensor of shape (..., output width).
        """
        rows = torch.addcmul(self._shift, states, self._smoothing)
        scales = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).div_(127).clamp_(min=1e-12)
        quantized = torch.addcdiv(self._rounding_offset, rows, scales, out=rows).to(torch.uint8)
        weights = (self._packed, self._scales, self._weight_zero_points)
        product = torch.ops.onednn.qlinear_pointwise(
            quantized, 1.0, _ZERO_POINT, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, product, scales, out=product)


@torch.inference_mode()
def quantize_model(model: Any, run_calibration: Callable[[], object]) -> None:
    """Replace, in place, each linear layer that receives more than one row during calibration with an `Int8Linear`.

    Args:
        model: An fp32 model on the CPU.
        run_calibration: Runs `model` once on typical input.
    """
    layer_names = {module: name for name, module in model.named_modules() if type(module) is nn.Linear}
    inputs_by_layer: dict[nn.Linear, Tensor] = {}

    def record_inputs(linear: nn.Linear, inputs: tuple[Tensor]) -> None:
        inputs_by_layer.setdefault(linear, inputs[0].reshape(-1, linear.in_features))

    hooks = [linear.register_forward_pre_hook(record_inputs) for linear in layer_names]
    run_calibration()
    for hook in hooks:
        hook.remove()
    for linear, calibration_inputs in inputs_by_layer.items():
        if len(calibration_inputs) > 1:
            model.set_submodule(layer_names[linear], Int8Linear(linear, calibration_inputs))
