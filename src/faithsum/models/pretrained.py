"""Loading of `transformers` checkpoints, with uniform error messages."""

from pickle import UnpicklingError
from typing import Any

from faithsum.errors import FaithsumError


def load_pretrained(loader: Any, name: str, **options: Any) -> Any:
    """Load a model, tokenizer or config without running code from the checkpoint.

    Args:
        loader: A class with `from_pretrained`, such as `AutoTokenizer`.
        name: A hub name or a directory.
        **options: Further arguments of `from_pretrained`.

    Returns:
        The result of `loader.from_pretrained`.

    Raises:
        FaithsumError: If the checkpoint is missing or invalid, or its pickle file contains more than weights.
    """
    from transformers.utils import logging

    logging.disable_progress_bar()
    if "Model" in loader.__name__:
        options["use_kernels"] = False  # By default, a model on CUDA downloads native code from the hub.
    try:
        return loader.from_pretrained(name, trust_remote_code=False, **options)
    except UnpicklingError as error:
        raise FaithsumError(
            f'Cannot load the model "{name}": its pickle file contains objects other than weights, '
            "which could run code. Use a copy in the safetensors format."
        ) from error
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise FaithsumError(
            f'Cannot load the model "{name}": {cause} Check the name or directory. '
            "For offline use, first run `faithsum fetch` on a machine with internet access."
        ) from error
