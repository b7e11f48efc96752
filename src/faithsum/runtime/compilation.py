"""`torch.compile` for functions whose input shapes vary, on machines that may lack a compiler."""

import logging
from collections.abc import Callable
from typing import ParamSpec, TypeVar

import torch

P = ParamSpec("P")
T = TypeVar("T")

_logger = logging.getLogger(__name__)


def compile_function(function: Callable[P, T]) -> Callable[P, T]:
    """Compile a function on its first call, for all input shapes.

    Args:
        function: A function of tensors.

    Returns:
        A wrapper of `function`. If compilation fails, it logs the cause once and runs `function` uncompiled.
    """
    from torch._dynamo.exc import TorchDynamoException
    from torch._functorch import config

    # Logged steps differentiate the same graph several times, which donated buffers do not allow.
    config.donated_buffer = False
    active_function = torch.compile(function, dynamic=True)

    def call_function(*args: P.args, **kwargs: P.kwargs) -> T:
        nonlocal active_function
        try:
            return active_function(*args, **kwargs)
        except TorchDynamoException as error:
            cause = str(error).strip().partition("\n")[0]
            _logger.warning("Running %s uncompiled, because torch.compile failed: %s", function.__name__, cause)
            active_function = function
        return function(*args, **kwargs)

    return call_function
