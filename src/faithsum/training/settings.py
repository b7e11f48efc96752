"""Settings of the training loop."""

from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from faithsum.runtime.hardware import PrecisionChoice
from faithsum.settings import Settings


class TrainSettings(Settings):
    """The `train` and `ftsum_train` sections of params.yaml.

    Attributes:
        epochs: The maximum number of epochs.
        batch_size: Examples per optimizer step, over all processes.
        max_tokens: Maximum tokens per micro-batch. None means 4,096 on a CPU, and as many as fit in a GPU's memory.
        learning_rate: The initial learning rate of AdamW.
        weight_decay: The weight decay of AdamW.
        schedule: `linear` decays the learning rate to 0 at the end of the last epoch. `halving` follows `halve_after`.
        halve_after: With `halving`, the number of consecutive validations without improvement for each halving.
        clip_value: The maximum absolute value of each gradient element, or None for no clipping.
        validate_every: Steps between validations, or None for once per epoch.
        validation_examples: The number of validation examples that early stopping uses, or None for all.
        patience: The number of consecutive validations without improvement after which training stops.
        log_every: Steps between logged metrics.
        precision: The precision of the forward pass. The weights stay in fp32.
    """

    epochs: PositiveInt = 1
    batch_size: PositiveInt = 4
    max_tokens: PositiveInt | None = None
    learning_rate: PositiveFloat = 5e-5
    weight_decay: NonNegativeFloat = 1e-6
    schedule: Literal["linear", "halving"] = "linear"
    halve_after: PositiveInt = 10
    clip_value: PositiveFloat | None = None
    validate_every: PositiveInt | None = None
    validation_examples: PositiveInt | None = None
    patience: PositiveInt = 4
    log_every: PositiveInt = 5
    precision: PrecisionChoice = "auto"
