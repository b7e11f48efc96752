"""Tiny random models and synthetic examples."""

import string
from dataclasses import replace

import numpy as np

from faithsum.models.seq2seq.packed_cpu import CpuKernels
from faithsum.models.seq2seq.packed_cuda import CudaKernels
from faithsum.preprocessing.records import MappedPair

VOCABULARY_SIZE = 261
# The families that decode through `TransformersDecoder`, as every family except BART does.
GENERIC_FAMILIES = ("t5", "pegasus", "mbart", "marian", "longt5", "led", "pegasus_x")


class CudaKernelsWithCpuAttention(CudaKernels):
    """The CUDA kernels, with the CPU's attention instead of the CUDA-only operator."""

    compute_attention = CpuKernels().compute_attention


def save_nli_model(directory, labels=("contradiction", "entailment", "neutral"), seed=0):
    """Save a random DeBERTa-v3 with character tokens and a limit of 62 tokens per pair."""
    import torch
    from tokenizers import Tokenizer, models, processors
    from transformers import DebertaV2Config, DebertaV2ForSequenceClassification, PreTrainedTokenizerFast

    symbols = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", *string.printable]
    tokenizer = Tokenizer(
        models.BPE({symbol: token_id for token_id, symbol in enumerate(symbols)}, [], unk_token="[UNK]")
    )
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", [("[CLS]", 1), ("[SEP]", 2)]
    )
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(directory)
    config = DebertaV2Config(
        vocab_size=len(symbols),
        hidden_size=16,
        pooler_hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=64,
        position_buckets=16,
        position_biased_input=False,
        relative_attention=True,
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        pos_att_type=["p2c", "c2p"],
        initializer_range=0.4,
        id2label=dict(enumerate(labels)),
    )
    torch.manual_seed(seed)
    DebertaV2ForSequenceClassification(config).save_pretrained(directory)
    return str(directory)


def save_summarizer(directory, family="bart", dropout=0.0):
    """Save a random encoder-decoder with byte tokens and a window of 256 tokens."""
    import torch
    import transformers
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

    special_tokens = {
        "bos_token": "<s>",
        "pad_token": "<pad>",
        "eos_token": "</s>",
        "unk_token": "<unk>",
        "mask_token": "<mask>",
    }
    symbols = [*special_tokens.values(), *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokenizer = Tokenizer(models.BPE({symbol: token_id for token_id, symbol in enumerate(symbols)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    template = "<s> $A </s>" if family == "bart" else "$A </s>"
    tokenizer.post_processor = processors.TemplateProcessing(template, special_tokens=[("<s>", 0), ("</s>", 2)])
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, model_max_length=256, **special_tokens
    ).save_pretrained(directory)
    common_options = {"vocab_size": VOCABULARY_SIZE, "d_model": 32, "pad_token_id": 1, "eos_token_id": 2}
    if family in ("t5", "longt5"):
        family_options = {"d_kv": 12, "d_ff": 32, "num_layers": 2, "num_heads": 2, "dropout_rate": dropout}
    else:
        family_options = {
            **{
                f"{side}_{name}": size
                for side in ("encoder", "decoder")
                for name, size in (("layers", 2), ("attention_heads", 2), ("ffn_dim", 32))
            },
            **dict.fromkeys(("dropout", "attention_dropout", "activation_dropout"), dropout),
            "max_position_embeddings": 256,
            "init_std": 0.3,
        }
    # Attention windows shorter than the test documents, so that local attention differs from full attention.
    family_options |= {
        "led": {"attention_window": 8, "max_encoder_position_embeddings": 256, "max_decoder_position_embeddings": 256},
        "longt5": {"local_radius": 4},
        "marian": {"decoder_vocab_size": VOCABULARY_SIZE},
        "pegasus_x": {"block_size": 8, "num_global_tokens": 2},
    }.get(family, {})
    start_id = 2 if family == "bart" else 1
    config = transformers.AutoConfig.for_model(
        family, decoder_start_token_id=start_id, **common_options, **family_options
    )
    torch.manual_seed(0)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(directory)
    return str(directory)


def load_with_eos_bias(directory):
    """Load a `save_summarizer` model with an output layer under which summaries end at different steps."""
    import torch

    from faithsum.models.seq2seq.loading import load_seq2seq

    model = load_seq2seq(directory)
    family = model.config.model_type
    # With tied random embeddings, a model mostly repeats its input token.
    torch.manual_seed(0)
    model.lm_head = torch.nn.Linear(model.config.d_model, VOCABULARY_SIZE).requires_grad_(False)
    model.lm_head.weight.normal_(std=1 if family in ("t5", "longt5") else 0.3)
    model.lm_head.bias.zero_()
    bias = model.final_logits_bias[0] if hasattr(model, "final_logits_bias") else model.lm_head.bias
    bias[model.config.eos_token_id] = {"t5": 1, "longt5": 1, "led": 2, "pegasus": 5}.get(family, 4)
    return model


def create_synthetic_pair(seed, entities=3):
    """Create sentences of 4 words of 1-3 tokens. Entity `e` is named in sentence `e`, and has two later mentions."""
    generator = np.random.default_rng(seed)
    sentence_count = 2 * entities + int(generator.integers(1, 4))
    word_ends = 1 + np.cumsum(generator.integers(1, 4, 4 * sentence_count))
    mentions = [
        (entity, 4 * sentence + first_word, 4 * sentence + first_word + word_count)
        for entity in range(entities)
        for sentence, first_word, word_count in ((entity, 0, 2), (entity, 3, 1), (entities + entity, 1, 1))
    ]
    pair = MappedPair(
        id=f"pair-{seed}",
        source=(0, *generator.integers(5, VOCABULARY_SIZE, word_ends[-1] - 1).tolist(), 2),
        target=(0, *generator.integers(5, VOCABULARY_SIZE, generator.integers(2, 9)).tolist(), 2),
        word_start_tokens=(1, *word_ends[:-1].tolist()),
        word_end_tokens=tuple(word_ends.tolist()),
        sentence_end_words=tuple(range(4, 4 * sentence_count + 1, 4)),
        mention_entities=tuple(entity for entity, _, _ in mentions),
        mention_start_words=tuple(start for _, start, _ in mentions),
        mention_end_words=tuple(end for _, _, end in mentions),
        mention_head_words=tuple(end - 1 for _, _, end in mentions),
        mention_attributes=tuple(generator.integers(0, 3, 4 * len(mentions)).tolist()),
    )
    return replace(pair, unsupported_tokens=(1,) * (seed % 2))


def create_task(model, variant=None, **loss_options):
    """Create the training task of `variant`, or the baseline's if it is None."""
    from faithsum.alignment.settings import METHODS, LossSettings
    from faithsum.models.decode_settings import DecodeSettings
    from faithsum.models.seq2seq.loading import load_seq2seq
    from faithsum.models.tokenizer import Tokenizer
    from faithsum.training.tasks.alignment import AlignmentTask
    from faithsum.training.tasks.masking import MaskedTargetTask
    from faithsum.training.tasks.seq2seq import Seq2SeqTask

    decode_settings = DecodeSettings(max_length=8, min_length=2, beams=2)
    task = Seq2SeqTask(
        load_seq2seq(model), Tokenizer(model), decode_settings, [(create_synthetic_pair(99), "a reference")]
    )
    if variant is None:
        return task
    if variant == "dual_plus":
        return MaskedTargetTask(task)
    return AlignmentTask(task, METHODS[variant], LossSettings(head_width=12, **loss_options), seed=0)


def train_model(model, variant, run_settings):
    from faithsum.training.loop import TrainingLoop

    return TrainingLoop(create_task(model, variant), run_settings).run_training("test")
