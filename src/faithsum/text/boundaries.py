"""Sentence boundaries within a block: Punkt, with lists of abbreviations in place of its model."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import regex

from faithsum.text.abbreviations import (
    ABBREVIATIONS,
    NUMBER_ABBREVIATIONS,
    SENTENCE_STARTERS,
    TRAILING_ABBREVIATIONS,
)
from faithsum.text.function_words import FUNCTION_WORDS

_WORD_AND_FULL_STOP = re.compile(r"([A-Za-z]{2,})\.(?: [^\s.]|[\"'”’)])")
_ABBREVIATION_AND_NEXT_CHARACTER = re.compile(r"[(\[\"'“‘]?([A-Za-z]{2,4})\.\)?(?:[,;:]| \S)?")
# "£1. 8m" is the tokenized form of £1.8m.
_SPLIT_DECIMAL = re.compile(r"\d\. \d++(?:m\b|bn\b|%)")
_INITIALS_AND_WORD = regex.compile(r"\b(?:\p{Lu}\.){2} (\p{L}+)")
_INNER_STOP = re.compile(r"[.!?。！？](?![\"'”’)]?$)")
_CJK_SENTENCE = re.compile(r"\S[^。！？]*[。！？]*")
_POSSIBLE_ABBREVIATIONS = ABBREVIATIONS | NUMBER_ABBREVIATIONS | TRAILING_ABBREVIATIONS


def _is_continued(context: str) -> bool:
    """Return whether the word after the period in `context` continues the sentence, as in "No. 2" or "A.J. Lee"."""
    if match := _ABBREVIATION_AND_NEXT_CHARACTER.match(context):
        word, next_character = match[1].lower(), match[0][-1]
        return (word in NUMBER_ABBREVIATIONS and next_character.isdigit()) or (
            word in TRAILING_ABBREVIATIONS and not next_character.isupper() and next_character not in "\"'“‘"
        )
    if match_after_initials := _INITIALS_AND_WORD.search(context):
        return match_after_initials[1].lower() not in FUNCTION_WORDS
    return bool(_SPLIT_DECIMAL.search(context))


@cache
def _build_tokenizer() -> Any:
    from nltk.tokenize.punkt import PunktLanguageVars, PunktParameters, PunktSentenceTokenizer

    class CurlyQuoteLanguageVars(PunktLanguageVars):
        re_boundary_realignment = re.compile(r"[\"'”’)\]}]+?(?:\s+|(?=--)|$)", re.MULTILINE)
        _re_non_word_chars = r"(?:[)\";}\]\*:@\'\({\[!?”’])"

    class ShortcutTokenizer(PunktSentenceTokenizer):
        def text_contains_sentbreak(self, text: str) -> bool:
            """Skip Punkt's token annotation for an ordinary word before a full stop, which always ends a sentence."""
            match = _WORD_AND_FULL_STOP.match(text)
            is_ordinary = match is not None and match[1].lower() not in _POSSIBLE_ABBREVIATIONS
            return is_ordinary or (not _is_continued(text) and super().text_contains_sentbreak(text))

    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS)
    parameters.sent_starters = set(SENTENCE_STARTERS)
    return ShortcutTokenizer(parameters, lang_vars=CurlyQuoteLanguageVars())


def find_sentence_ranges(text: str) -> Iterable[tuple[int, int]]:
    """Split a block into sentences. A CJK full stop always ends one.

    Args:
        text: Plain text on one line, without surrounding whitespace.

    Returns:
        The half-open range of each sentence, without surrounding whitespace.
    """
    # Most lines of a news article are one sentence, which needs no tokenizer.
    if not _INNER_STOP.search(text):
        return [(0, len(text))] if text else []
    return [
        (part.start() + start, part.start() + end)
        for part in _CJK_SENTENCE.finditer(text)
        for start, end in _build_tokenizer().span_tokenize(part[0])
    ]
