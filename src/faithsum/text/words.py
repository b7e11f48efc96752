"""Word tokenization, with keys that are independent of case, accents and prior tokenization."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import regex

from faithsum.text.function_words import FUNCTION_WORDS
from faithsum.text.sentences import PlainSentence, find_plain_claims, find_plain_sentences
from faithsum.text.spans import Excerpt, Span

# A longer sentence is split into segments, so that no part of it exceeds a model's input length.
MAX_SENTENCE_WORDS = 80
_NAMES_LIKE_FUNCTION_WORDS = frozenset({"US", "U.S.", "u.s.", "WHO"})

_WORD = regex.compile(
    r"""(?!\ )(?:                                # For speed: no alternative starts with a space,
        (?-i:[A-Za-z]++(?=[\ ,]))                # and most words need none of the others.
      | (?<!\w)-[LR][RSC]B-                      # Penn Treebank brackets
      | (?:\p{L}\.){2,}                          # U.N.
      | \d{1,3}(?:,\ ?\d{3})+(?!\d)(?:\.\d+)?    # 310,000 and, tokenized, 310, 000
      | \d++(?:\.\d++)?(?:st|nd|rd|th)\b
      | (?<=[£$€]\d{0,3})\d++\.\ \d++(?=m\b|bn\b)  # £1. 8m
      | \d+(?:[.:]\d+)?
      | (?<!\#[.,]?)\#++(?:[.,]\#++)*(?!\ ?[\d\#])  # Gigaword's digits
      | \\?['’](?:s|re|ve|ll|d|m)\b | n\\?['’]t\b
      | [\p{L}\p{M}]+?(?=n\\?['’]t\b)
      | [\p{L}\p{M}]+
    )""",
    regex.VERBOSE | regex.IGNORECASE,
)
_SUFFIX = regex.compile(r"(?<=\w{3})(?:ing|ied|ies|ed|es|ly|e|y|s)$")


class Word(NamedTuple):
    """A word of a text.

    It is a tuple because a frozen dataclass takes several times as long to create and to hash.

    Attributes:
        start: The index of its first character in the complete text.
        end: The index after its last character.
        text: The word as written.
        key: The result of `normalize_word`, by which words are compared.
        stem: The result of `compute_stem`.
        is_content: Whether it is not a function word. Names such as "US" and "WHO" are content words.
    """

    start: int
    end: int
    text: str
    key: str
    stem: str
    is_content: bool


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence, or a segment of a sentence that has more than `MAX_SENTENCE_WORDS` words.

    Attributes:
        span: Its character range in the complete text.
        words: Its words, of which there is at least one.
        excerpt: Its plain text on one line, which models and rules read.
        is_heading: As in `PlainSentence`.
    """

    span: Span
    words: tuple[Word, ...]
    excerpt: Excerpt = field(compare=False)
    is_heading: bool = False

    def get_text(self, start_char: int = 0, end_char: int | None = None) -> str:
        """Look up plain text, which is independent of wrapping and markup.

        Args:
            start_char: An index into the complete text.
            end_char: The index after the last character, or None for the end of the sentence.

        Returns:
            The part of the sentence's plain text that is in this range.
        """
        offsets = self.excerpt.offsets
        end = None if end_char is None else bisect_left(offsets, end_char)
        return self.excerpt.text[bisect_left(offsets, start_char) : end]


def normalize_word(text: str) -> str:
    """Compute the key by which a word is compared.

    Args:
        text: The word as written.

    Returns:
        The case-folded word without accents, spaces, commas or backslashes. Only a number keeps its periods.
    """
    key = text
    if not text.isascii():
        key = "".join(
            character for character in unicodedata.normalize("NFKD", text) if not unicodedata.combining(character)
        )
    key = key.casefold().replace("’", "'").replace("\\", "").replace(" ", "").replace(",", "")
    return key if key[:1].isdigit() else key.replace(".", "")


def compute_stem(key: str) -> str:
    """Compute an approximate stem, which only has to be equal for forms such as "killed", "kills" and "killing".

    Args:
        key: The result of `normalize_word`.

    Returns:
        At most 7 letters of `key` without its suffix, or `key` itself if it is not alphabetic.
    """
    if not key.isalpha():
        return key
    return _SUFFIX.sub("", key)[:7]


@lru_cache(maxsize=1 << 16)
def _compute_word_fields(text: str) -> tuple[str, str, str, bool]:
    """Return the fields of a `Word` that follow its range."""
    key = normalize_word(text)
    return text, key, compute_stem(key), key not in FUNCTION_WORDS or text in _NAMES_LIKE_FUNCTION_WORDS


def find_words(text: str, start: int = 0, end: int | None = None) -> list[Word]:
    """Tokenize a range of a text into words, omitting punctuation.

    Args:
        text: The complete text.
        start: The index of the first character to tokenize.
        end: The index after the last character, or None for the end of `text`.

    Returns:
        The words, with ranges that index the complete text.
    """
    matches = _WORD.finditer(text, start, len(text) if end is None else end)
    # The generated constructor of a named tuple would add a Python call for each word.
    create_tuple = tuple.__new__
    return [
        create_tuple(Word, match.span() + _compute_word_fields(word))
        for match in matches
        if (word := match[0])[0] != "-"
    ]


@lru_cache(maxsize=256)
def find_sentence_words(sentence: str) -> tuple[Word, ...]:
    """Tokenize through a cache, for a short text that several rules analyze.

    Args:
        sentence: The text.

    Returns:
        The words of `find_words(sentence)`.
    """
    return tuple(find_words(sentence))


def find_stems(text: str) -> list[str]:
    """Find the stems of a text's words, without computing their ranges.

    Args:
        text: Any text.

    Returns:
        The stem of each word of `find_words(text)`.
    """
    return [_compute_word_fields(word)[2] for word in _WORD.findall(text) if word[0] != "-"]


def _find_excerpt_words(text: str, excerpt: Excerpt) -> list[Word]:
    """Return the words of `excerpt`, with ranges that index `text`."""
    offsets = excerpt.offsets
    if text[offsets[0] : offsets[-1] + 1] == excerpt.text:
        return find_words(text, offsets[0], offsets[-1] + 1)
    return [
        word._replace(start=offsets[word.start], end=offsets[word.end - 1] + 1) for word in find_words(excerpt.text)
    ]


def _tokenize_sentences(text: str, plain_sentences: Iterable[PlainSentence]) -> list[Sentence]:
    sentences = []
    for sentence in plain_sentences:
        excerpt, words = sentence.excerpt, _find_excerpt_words(text, sentence.excerpt)
        if 0 < len(words) <= MAX_SENTENCE_WORDS:
            sentences.append(Sentence(sentence.span, tuple(words), excerpt, sentence.is_heading))
            continue
        for start_index in range(0, len(words), MAX_SENTENCE_WORDS):
            end_index = start_index + MAX_SENTENCE_WORDS
            start = words[start_index].start if start_index else sentence.span.start_char
            end = words[end_index - 1].end if end_index < len(words) else sentence.span.end_char
            segment = excerpt.get_slice(bisect_left(excerpt.offsets, start), bisect_left(excerpt.offsets, end))
            sentences.append(Sentence(Span(start, end), tuple(words[start_index:end_index]), segment))
    return sentences


def find_sentences(text: str) -> list[Sentence]:
    """Split a text into tokenized sentences.

    Args:
        text: Any text.

    Returns:
        Every sentence that contains a word, in segments of at most `MAX_SENTENCE_WORDS` words.
    """
    return _tokenize_sentences(text, find_plain_sentences(text))


def find_claim_sentences(summary: str) -> list[Sentence]:
    """Split a summary into tokenized claims.

    Args:
        summary: Any text.

    Returns:
        Every claim that contains a word, in segments of at most `MAX_SENTENCE_WORDS` words.
    """
    return _tokenize_sentences(summary, find_plain_claims(summary))
