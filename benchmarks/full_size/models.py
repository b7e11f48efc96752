"""Random one-layer models of the real architectures, which read texts of the real length."""

import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

transformers.logging.disable_progress_bar()

_WIDTH = 16
_SUMMARIZER_VOCABULARY_SIZE = 1000
_ENCODER_SIZES = {"hidden_size": _WIDTH, "intermediate_size": _WIDTH, "num_hidden_layers": 1, "num_attention_heads": 1}


def save_summarizer(directory: Path, texts: Sequence[str]) -> None:
    """Save a BART that reads 1,024 tokens and writes frequent English words.

    Args:
        directory: The checkpoint directory.
        texts: The texts on which the tokenizer and the output bias are fitted.
    """
    special_tokens = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=_SUMMARIZER_VOCABULARY_SIZE,
        special_tokens=[*special_tokens.values(), "<mask>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts, trainer)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, model_max_length=1024, mask_token="<mask>", **special_tokens
    ).save_pretrained(directory)
    sizes = {"layers": 1, "attention_heads": 1, "ffn_dim": _WIDTH}
    config = transformers.BartConfig(
        vocab_size=tokenizer.get_vocab_size(),
        d_model=_WIDTH,
        init_std=0.4,
        **{f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()},
    )
    torch.manual_seed(0)
    model = transformers.BartForConditionalGeneration(config)
    word_counts = Counter(word for text in texts for word in text.split())
    for token, token_id in tokenizer.get_vocab().items():
        count = word_counts[token[1:]] if token.startswith("Ġ") else 0
        model.final_logits_bias[0, token_id] = math.log(count) if count else -20.0
    model.final_logits_bias[0, config.eos_token_id] = 30.0  # Summaries end at the minimum length, as BART's tend to.
    model.save_pretrained(directory)


def _save_word_tokenizer(directory: Path, texts: Sequence[str]) -> dict[str, int]:
    """Save a tokenizer with one token for each word of `texts`, and return its vocabulary."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    special_tokens = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    trainer = trainers.WordLevelTrainer(vocab_size=100_000, special_tokens=special_tokens, show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", [("[CLS]", 1), ("[SEP]", 2)]
    )
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]").save_pretrained(directory)
    return tokenizer.get_vocab()


def save_nli_model(directory: Path, texts: Sequence[str]) -> None:
    """Save a three-way DeBERTa-v3 classifier.

    Args:
        directory: The checkpoint directory.
        texts: The texts whose words form the vocabulary.
    """
    config = transformers.DebertaV2Config(
        vocab_size=len(_save_word_tokenizer(directory, texts)),
        pooler_hidden_size=_WIDTH,
        position_buckets=16,
        position_biased_input=False,
        relative_attention=True,
        share_att_key=True,
        norm_rel_ebd="layer_norm",
        pos_att_type=["p2c", "c2p"],
        initializer_range=0.4,
        id2label=dict(enumerate(("contradiction", "entailment", "neutral"))),
        **_ENCODER_SIZES,
    )
    torch.manual_seed(0)
    transformers.DebertaV2ForSequenceClassification(config).save_pretrained(directory)


def save_ner_model(directory: Path, texts: Sequence[str], names: Sequence[str]) -> None:
    """Save a BERT tagger that labels `names` as people, so that the checker gets a realistic number of mentions.

    Args:
        directory: The checkpoint directory.
        texts: The texts whose words form the vocabulary.
        names: The words to label.
    """
    vocabulary = _save_word_tokenizer(directory, texts)
    labels = ("O", "I-PER", "B-PER")
    config = transformers.BertConfig(
        vocab_size=len(vocabulary),
        id2label=dict(enumerate(labels)),
        label2id={label: index for index, label in enumerate(labels)},
        **_ENCODER_SIZES,
    )
    torch.manual_seed(0)
    model = transformers.BertForTokenClassification(config)
    with torch.no_grad():
        # The residual connections carry the sign of the first embedding dimension to the classifier.
        is_name = model.bert.embeddings.word_embeddings.weight[:, 0].fill_(-1.0)
        is_name[[vocabulary[name] for name in names if name in vocabulary]] = 1.0
        model.classifier.weight[:, 0] = torch.tensor([-1.0, 1.0, 0.0])
    model.save_pretrained(directory)
