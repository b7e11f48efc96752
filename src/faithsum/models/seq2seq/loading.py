"""Loading of encoder-decoder checkpoints."""

from typing import Any

import torch

from faithsum.models.inference import prepare_for_inference
from faithsum.models.int8 import CALIBRATION_TEXT, quantize_model
from faithsum.models.pretrained import load_pretrained
from faithsum.models.seq2seq.generation_config import resolve_generation_config
from faithsum.models.tokenizer import Tokenizer
from faithsum.runtime.hardware import InferenceChoice, InferencePrecision, get_torch_dtype, resolve_inference_precision


def load_seq2seq(name: str, precision: InferencePrecision = "fp32") -> Any:
    """Load an encoder-decoder model.

    Args:
        name: A hub name or a directory.
        precision: Selects the weights' dtype. For int8, the caller quantizes the model.

    Returns:
        The model, on the CPU.

    Raises:
        FaithsumError: If the model cannot be loaded.
    """
    from transformers import AutoModelForSeq2SeqLM

    return load_pretrained(AutoModelForSeq2SeqLM, name, dtype=get_torch_dtype(precision), weights_only=True)


def load_for_decoding(name: str, tokenizer: Tokenizer, choice: InferenceChoice) -> Any:
    """Load an encoder-decoder model for inference.

    Args:
        name: A hub name or a directory.
        tokenizer: The model's tokenizer, for int8 calibration.
        choice: The precision. "auto" quantizes only BART, the one family whose int8 summaries were compared with
            fp32's.

    Returns:
        The model, on the selected device and with a resolved generation config.

    Raises:
        FaithsumError: If the model cannot be loaded.
    """
    precision = resolve_inference_precision(choice)
    model = load_seq2seq(name, precision)
    resolve_generation_config(model)
    if precision == "int8" and (choice == "int8" or model.config.model_type == "bart"):
        ids = torch.tensor([tokenizer.tokenize_sources([CALIBRATION_TEXT])[0].ids])
        quantize_model(model, lambda: model(ids, labels=ids))
    return prepare_for_inference(model)
