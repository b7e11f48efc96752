"""FTSum's vocabularies, and the conversion of examples to ids."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor

from faithsum.annotation.records import HeadlineExample
from faithsum.models.tensors import pad_rows
from faithsum.runtime.buckets import round_to_bucket
from faithsum.text.headline_words import UNKNOWN_TOKEN

PAD, UNK, START, END = range(4)
_SPECIAL_TOKENS = ("<pad>", UNKNOWN_TOKEN, "<s>", "</s>")


class Vocabulary:
    """A mapping between words and ids.

    An example's extra words are its source words outside the vocabulary. Only a pointer can output them, and their ids
    follow the vocabulary's.

    Args:
        words: The words in the order of their ids, starting with the four special tokens.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        # A literal "</s>" in a text is an unknown word, not the end token.
        self._ids = {word: index for index, word in enumerate(words) if index >= len(_SPECIAL_TOKENS)}

    @classmethod
    def from_counts(cls, counts: Counter[str], size: int, min_count: int) -> Self:
        """Build a vocabulary of the most frequent words, with ties in alphabetical order.

        Args:
            counts: Each word's frequency.
            size: Maximum words, excluding special tokens.
            min_count: Minimum frequency.

        Returns:
            The vocabulary.
        """
        ranked_words = sorted(
            (word for word, count in counts.items() if count >= min_count and word not in _SPECIAL_TOKENS),
            key=lambda word: (-counts[word], word),
        )
        return cls([*_SPECIAL_TOKENS, *ranked_words[:size]])

    def __len__(self) -> int:
        return len(self.words)

    def encode_words(self, words: Iterable[str], extra_words: Sequence[str] = ()) -> list[int]:
        """Convert words to ids.

        Args:
            words: Any words.
            extra_words: The example's extra words.

        Returns:
            The ids, with `UNK` for a word that is in neither the vocabulary nor `extra_words`.
        """
        return [
            self._ids.get(word) or (len(self) + extra_words.index(word) if word in extra_words else UNK)
            for word in words
        ]

    def find_missing_words(self, words: Iterable[str]) -> list[str]:
        """Find the words outside the vocabulary.

        Args:
            words: Any words.

        Returns:
            The distinct missing words other than <unk>, in order of first occurrence.
        """
        return [word for word in dict.fromkeys(words) if word not in self._ids and word != UNKNOWN_TOKEN]

    def decode_ids(self, ids: Iterable[int], extra_words: Sequence[str]) -> str:
        """Convert ids to text.

        Args:
            ids: Ids of vocabulary words or extra words.
            extra_words: The example's extra words.

        Returns:
            The words, separated by spaces.
        """
        return " ".join(
            self.words[word_id] if word_id < len(self) else extra_words[word_id - len(self)] for word_id in ids
        )


class SourceBatch(NamedTuple):
    """A batch of sentences and facts. Masks are false on padding, and an example may have no facts.

    Attributes:
        sentence: Source ids of shape (examples, sentence words).
        sentence_mask: Of the same shape.
        sentence_copy_ids: The same words as ids of the extended target vocabulary.
        facts: Source ids with one row per fact, of shape (facts, positions).
        fact_row_mask: Of the same shape.
        fact_word_indices: For each example's concatenated facts, the words' indices in the flattened `facts`, of shape
            (examples, fact words).
        fact_mask: Of the same shape as `fact_word_indices`.
        fact_copy_ids: The same words as ids of the extended target vocabulary.
    """

    sentence: Tensor
    sentence_mask: Tensor
    sentence_copy_ids: Tensor
    facts: Tensor
    fact_row_mask: Tensor
    fact_word_indices: Tensor
    fact_mask: Tensor
    fact_copy_ids: Tensor


class Vocabularies(NamedTuple):
    """A model's two vocabularies.

    Attributes:
        source: The words of sentences and facts.
        target: The words of headlines.
    """

    source: Vocabulary
    target: Vocabulary

    def encode_examples(
        self, examples: Sequence[HeadlineExample], max_words: int, *, copy: bool, static_shapes: bool = False
    ) -> tuple[SourceBatch, list[list[str]]]:
        """Convert `examples` to ids.

        Args:
            examples: Sentences with their facts.
            max_words: The most words to keep of a sentence, and of an example's facts together.
            copy: Whether the model has a pointer, which can write words outside the target vocabulary.
            static_shapes: Whether to pad to a few distinct shapes.

        Returns:
            The batch, and each example's extra words, which are none without `copy`.
        """

        def compute_size(size: int, min_step: int, buckets_per_doubling: int) -> int:
            return round_to_bucket(size, min_step, buckets_per_doubling) if static_shapes else size

        sentences = [example.sentence.split()[:max_words] or [UNKNOWN_TOKEN] for example in examples]
        facts = [_truncate_facts([fact.split() for fact in example.facts], max_words) for example in examples]
        fact_words = [[word for fact in example_facts for word in fact] for example_facts in facts]
        extra_words = [
            self.target.find_missing_words(words + joined_facts) if copy else []
            for words, joined_facts in zip(sentences, fact_words, strict=True)
        ]
        sentence_width = compute_size(max(map(len, sentences)), 16, 2)
        sentence, sentence_mask = pad_rows(
            [self.source.encode_words(words) for words in sentences], PAD, sentence_width
        )
        sentence_copy_ids, _ = pad_rows(
            list(map(self.target.encode_words, sentences, extra_words)), PAD, sentence_width
        )
        fact_words_width = compute_size(max(map(len, fact_words)), 128, 1)
        fact_copy_ids, fact_mask = pad_rows(
            list(map(self.target.encode_words, fact_words, extra_words)), PAD, fact_words_width
        )

        fact_rows = [self.source.encode_words(fact) for example_facts in facts for fact in example_facts]
        fact_rows += [[PAD]] * (compute_size(max(1, len(fact_rows)), 128, 1) - len(fact_rows))
        fact_ids, fact_row_mask = pad_rows(fact_rows, PAD, compute_size(max(map(len, fact_rows)), 16, 1))
        # Padding reads distinct states, since its zero gradients would otherwise contend for one address.
        word_indices = torch.arange(fact_mask.numel()).remainder_(fact_ids.numel()).view(fact_mask.shape)
        word_indices.masked_scatter_(fact_mask, fact_row_mask.flatten().nonzero())
        source = SourceBatch(
            sentence, sentence_mask, sentence_copy_ids, fact_ids, fact_row_mask, word_indices, fact_mask, fact_copy_ids
        )
        return source, extra_words


def _truncate_facts(facts: list[list[str]], max_words: int) -> list[list[str]]:
    """Keep the leading facts that fit completely, since a partial fact could change meaning."""
    kept_facts = []
    for fact in facts:
        max_words -= len(fact)
        if max_words < 0:
            break
        kept_facts.append(fact)
    return kept_facts


def build_vocabularies(
    examples: Iterable[HeadlineExample], source_size: int, target_size: int, min_count: int
) -> Vocabularies:
    """Build the vocabularies from the training examples' word frequencies.

    Args:
        examples: The training examples.
        source_size: Maximum sentence words, excluding special tokens.
        target_size: Maximum headline words, excluding special tokens.
        min_count: Minimum frequency of a word.

    Returns:
        The source and target vocabularies.
    """
    source_counts: Counter[str] = Counter()
    target_counts: Counter[str] = Counter()
    for example in examples:
        source_counts.update(example.sentence.split())
        target_counts.update(example.headline.split())
    return Vocabularies(
        Vocabulary.from_counts(source_counts, source_size, min_count),
        Vocabulary.from_counts(target_counts, target_size, min_count),
    )
