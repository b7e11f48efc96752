"""The tokenizer that training, mapping and generation share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from faithsum.errors import FaithsumError
from faithsum.models.line_breaks import align_characters, join_lines, restore_spaces
from faithsum.models.pretrained import load_pretrained
from faithsum.models.transliteration import Transliterator
from faithsum.text.layout import unwrap_text


@dataclass(frozen=True, slots=True)
class Tokens:
    """A tokenized text.

    Attributes:
        ids: Token ids, including special tokens.
        offsets: Each token's character range in the text, which is empty for a special token.
        truncated: Whether tokens were dropped from the end of the text.
    """

    ids: list[int]
    offsets: list[tuple[int, int]]
    truncated: bool

    @property
    def covered_chars(self) -> int:
        """The length in characters of the text's prefix that the tokens cover."""
        return max((end for _, end in self.offsets), default=0)


class Tokenizer:
    """A checkpoint's tokenizer, with its task prefix. A literal `<mask>` or `</s>` is tokenized as ordinary text.

    Sources are unwrapped, targets are put on one line, and characters that the vocabulary lacks are spelled in ASCII.
    Offsets always index the caller's text.

    Args:
        name: A hub name or a directory.
        max_source_tokens: Maximum tokens per source, or None for the checkpoint's default.

    Attributes:
        pretrained: The `transformers` tokenizer.
        max_positions: The model's position count, or None if its config states none.
        window: Maximum tokens per source, including the prefix and special tokens.

    Raises:
        FaithsumError: If the checkpoint cannot be loaded, or is not an encoder-decoder.
    """

    def __init__(self, name: str, max_source_tokens: int | None = None) -> None:
        from transformers import AutoConfig, AutoTokenizer

        config = load_pretrained(AutoConfig, name)
        if not config.is_encoder_decoder:
            raise FaithsumError(
                f'"{name}" is a {config.model_type} model, which has no encoder and decoder. '
                "Choose a BART-, PEGASUS- or T5-family checkpoint."
            )
        self.pretrained: Any = load_pretrained(AutoTokenizer, name, split_special_tokens=True)
        self._transliterator = Transliterator(lambda text: self.decode_ids(self.encode_texts([text])[0]))
        task_parameters = getattr(config, "task_specific_params", None) or {}
        self._prefix: str = task_parameters.get("summarization", {}).get("prefix", "")
        self.max_positions: int | None = getattr(config, "max_position_embeddings", None)
        # Relative positions set no limit, so T5's window is `max_source_tokens`, or else its training length.
        requested_window = max_source_tokens or min(self.pretrained.model_max_length, self.max_positions or 1024)
        self.window: int = min(requested_window, self.max_positions or requested_window)

    def tokenize_sources(self, texts: list[str]) -> list[Tokens]:
        """Tokenize documents with the task prefix, truncated to `window`.

        Args:
            texts: The documents.

        Returns:
            Each document's tokens, with offsets relative to the text without the prefix.
        """
        return self._tokenize_texts(texts, unwrap_text, self._prefix, self.window)

    def encode_sources(self, texts: list[str]) -> list[list[int]]:
        """Compute the ids of `tokenize_sources`, without the cost of the offsets.

        Args:
            texts: The documents.

        Returns:
            Each document's token ids.
        """
        prefixed = [self._prefix + self._prepare_source(text) for text in texts]
        return self.pretrained(prefixed, truncation=True, max_length=self.window, return_attention_mask=False).input_ids

    def tokenize_targets(self, texts: list[str], max_tokens: int) -> list[Tokens]:
        """Tokenize summaries.

        Args:
            texts: The summaries.
            max_tokens: The truncation length, including special tokens. It is capped at `max_positions`.

        Returns:
            Each summary's tokens.
        """
        return self._tokenize_texts(texts, join_lines, "", min(max_tokens, self.max_positions or max_tokens))

    def encode_texts(self, texts: list[str]) -> list[list[int]]:
        """Encode texts without special tokens, prefix or truncation.

        Args:
            texts: Any texts.

        Returns:
            Each text's token ids.
        """
        return self.pretrained(texts, add_special_tokens=False, verbose=False).input_ids if texts else []

    def count_tokens(self, texts: list[str]) -> list[int]:
        """Count the tokens of documents, without special tokens, prefix or truncation.

        Args:
            texts: Any texts.

        Returns:
            Each text's token count.
        """
        return list(map(len, self.encode_texts([self._prepare_source(text) for text in texts])))

    def decode_ids(self, ids: list[int]) -> str:
        """Convert token ids to text.

        Args:
            ids: One sequence.

        Returns:
            The text, without special tokens or surrounding whitespace.
        """
        return self.pretrained.decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False).strip()

    def decode_groups(self, groups: Sequence[Sequence[Sequence[int]]]) -> list[list[str]]:
        """Convert groups of sequences to text, in one parallel call.

        Args:
            groups: For each group, its sequences of token ids.

        Returns:
            For each group, its texts, without special tokens or surrounding whitespace.
        """
        sequences = [sequence for group in groups for sequence in group]
        texts = map(str.strip, self.pretrained.backend_tokenizer.decode_batch(sequences, skip_special_tokens=True))
        return [list(islice(texts, len(group))) for group in groups]

    def restore_text(self, document: str, summaries: list[str]) -> list[str]:
        """Restore the characters and spaces that decoded summaries lost through tokenization.

        Args:
            document: The source text.
            summaries: Its decoded summaries.

        Returns:
            The summaries, in order.
        """
        document = unwrap_text(document)
        return restore_spaces(document, self._transliterator.restore_words(document, summaries))

    def save_files(self, directory: Path) -> None:
        """Save the tokenizer with `window` as its maximum length, so that inference truncates as training did.

        Args:
            directory: The model's directory.
        """
        self.pretrained.model_max_length = self.window
        self.pretrained.save_pretrained(directory)

    def _prepare_source(self, text: str) -> str:
        return self._transliterator.transliterate_text(unwrap_text(text))[0]

    def _tokenize_texts(
        self, texts: list[str], join: Callable[[str], str], prefix: str, max_tokens: int
    ) -> list[Tokens]:
        joined_texts = list(map(join, texts))
        inputs = list(map(self._transliterator.transliterate_text, joined_texts))
        encodings = self.pretrained(
            [prefix + text for text, _ in inputs], truncation=True, max_length=max_tokens
        ).encodings
        results = []
        for text, joined, (_, indices), encoding in zip(texts, joined_texts, inputs, encodings, strict=True):
            if joined != text:
                original_indices = align_characters(text, joined)
                indices = [original_indices[index] for index in indices]
            ranges = ((max(start - len(prefix), 0), end - len(prefix)) for start, end in encoding.offsets)
            offsets = [(indices[start], indices[end - 1] + 1) if start < end else (0, 0) for start, end in ranges]
            results.append(Tokens(encoding.ids, offsets, truncated=bool(encoding.overflowing)))
        return results
