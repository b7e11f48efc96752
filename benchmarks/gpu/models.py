"""Checkpoints with the shapes of real models, random weights, and a tokenizer trained on the benchmark's text."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from faithsum.runtime.hardware import select_device

_SPECIAL_TOKENS = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
_TOY_VOCABULARY_SIZE = 2000
_TOY_SHAPE = {"width": 16, "head_count": 2}
_BASE_SHAPE = {"width": 768, "layer_count": 12, "head_count": 12}
_LARGE_SHAPE = {"width": 1024, "layer_count": 24, "head_count": 16}
_NER_LABELS = ["O", *(f"{position}-{label}" for label in ("MISC", "PER", "ORG", "LOC") for position in "BI")]


def _build_bart_config(width: int, layer_count: int, head_count: int, **options: Any) -> Any:
    sizes = {"layers": max(1, layer_count // 2), "attention_heads": head_count, "ffn_dim": 4 * width}
    stacks = {f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()}
    return transformers.BartConfig(d_model=width, **stacks, **options)


def _build_encoder_config(width: int, layer_count: int, head_count: int, **options: Any) -> Any:
    return transformers.AutoConfig.for_model(
        hidden_size=width,
        num_hidden_layers=layer_count,
        num_attention_heads=head_count,
        intermediate_size=4 * width,
        pooler_hidden_size=width,
        pad_token_id=1,
        **options,
    )


_DEBERTA_OPTIONS = {
    "model_type": "deberta-v2",
    "vocab_size": 128_100,
    "id2label": dict(enumerate(["entailment", "neutral", "contradiction"])),
    "relative_attention": True,
    "position_buckets": 256,
    "position_biased_input": False,
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
}
_BART = (transformers.AutoModelForSeq2SeqLM, _build_bart_config)
_NLI = (transformers.AutoModelForSequenceClassification, _build_encoder_config)
_NER = (transformers.AutoModelForTokenClassification, _build_encoder_config)
_ARCHITECTURES: dict[str, tuple[Any, ...]] = {
    "bart-base": (*_BART, _BASE_SHAPE | {"vocab_size": 50_265, "attention_dropout": 0.1, "activation_dropout": 0.1}),
    "bart-large-cnn": (*_BART, _LARGE_SHAPE | {"vocab_size": 50_264}),
    "deberta-v3-base": (*_NLI, _BASE_SHAPE | _DEBERTA_OPTIONS),
    "deberta-v3-large": (*_NLI, _LARGE_SHAPE | _DEBERTA_OPTIONS),
    "bert-base-ner": (
        *_NER,
        _BASE_SHAPE | {"model_type": "bert", "vocab_size": 30_522, "id2label": dict(enumerate(_NER_LABELS))},
    ),
}
# Table 10's settings for CNN/DailyMail. Random weights never end a summary, so the maximum is a real model's mean.
_GENERATION_OPTIONS = {
    "max_length": 81,
    "min_length": 56,
    "num_beams": 4,
    "length_penalty": 2.0,
    "no_repeat_ngram_size": 3,
    "early_stopping": True,
    "forced_bos_token_id": 0,
}


def train_tokenizer(texts: Iterable[str], *, smoke: bool) -> Tokenizer:
    """Train a byte-level BPE tokenizer whose ids are valid in every architecture."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=_TOY_VOCABULARY_SIZE if smoke else 30_000,
        special_tokens=list(_SPECIAL_TOKENS.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def save_random_model(name: str, tokenizer: Tokenizer, output_directory: Path, *, smoke: bool) -> None:
    """Save the architecture `name` with seeded random weights, at toy width if `smoke` is set."""
    loader, build_config, options = _ARCHITECTURES[name]
    if smoke:
        options = options | _TOY_SHAPE | {"vocab_size": _TOY_VOCABULARY_SIZE}
    config = build_config(**options)
    config.label2id = {label: index for index, label in config.id2label.items()}
    torch.manual_seed(0)
    with select_device():
        model = loader.from_config(config)
    if config.is_encoder_decoder:
        model.generation_config.update(**_GENERATION_OPTIONS | ({"max_length": 16, "min_length": 8} if smoke else {}))
    model.save_pretrained(output_directory)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, model_max_length=config.max_position_embeddings, **_SPECIAL_TOKENS
    ).save_pretrained(output_directory)
