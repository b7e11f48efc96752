"""Settings of the alignment losses."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat

from faithsum.settings import Settings

Variant = Literal["e_sent", "e_ref", "dual", "dual_plus"]
Method = Literal["sentence", "reference"]
METHODS: dict[str, tuple[Method, ...]] = {
    "e_sent": ("sentence",),
    "e_ref": ("reference",),
    "dual": ("sentence", "reference"),
}
DUAL_PLUS = "dual_plus"


class LossSettings(Settings):
    """The `loss` section of params.yaml.

    Attributes:
        base_margin: The margin m of Eq. 3, which λ multiplies.
        adaptive: Whether λ depends on the predicted span. False fixes λ at 1.
        cosine_scale: The multiplier of E-Sent's cosine scores.
        sentence_weight: The weight of the E-Sent loss in Eq. 26.
        reference_weight: The weight of the E-Ref loss in Eq. 26.
        head_learning_rate: The learning rate of the heads. It is separate because they are not pretrained.
        head_width: The size of the heads' states. It is a multiple of 6, because it is divided among three kernel
            sizes, and into the real and imaginary parts of ComplEx.
    """

    base_margin: NonNegativeFloat = 25
    adaptive: bool = True
    cosine_scale: PositiveFloat = 1
    sentence_weight: NonNegativeFloat = 1
    reference_weight: NonNegativeFloat = 1
    head_learning_rate: PositiveFloat = 5e-4
    head_width: int = Field(default=384, gt=0, multiple_of=6)
