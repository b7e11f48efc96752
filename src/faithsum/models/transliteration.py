"""ASCII spellings for the characters that a tokenizer lacks, and their restoration in a summary."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import regex
from anyascii import anyascii

_ASCII_SUBSTITUTES = {"{": "(", "}": ")", "`": "'", "\\": "/"}
# A shorter spelling, such as "Y" for "¥", could be an ordinary word in another case.
_MIN_CASELESS_CHARS = 4
_WORD_START, _WORD_END = r"(?<!\w|\d[.,](?=\d))", r"(?!\w|(?<=\d)[.,]\d)"


def _spell_word(word: str) -> list[str]:
    """Return each character's ASCII spelling, which is a name where a look-alike would change the meaning."""
    has_one_greek_letter = len(regex.findall(r"[\p{Greek}µ]", word)) == 1
    spellings = []
    for index, character in enumerate(word):
        name = unicodedata.name(character, "").lower().removesuffix(" sign").replace("-", " ")
        spelling = _ASCII_SUBSTITUTES.get(character) or anyascii(character)
        left_space, right_space = " " * (index > 0), " " * (index + 1 < len(word))
        if regex.match(r"[\p{Sm}^]", character):
            spelling = left_space + name + right_space
        elif has_one_greek_letter and regex.match(r"[\p{Greek}µ]", character):
            spelling = left_space + name.rpartition(" ")[2] + right_space
        elif "fraction" in name:
            spelling = left_space + spelling
        elif character.isalpha():
            spelling = "".join(filter(str.isalnum, spelling))
        spellings.append(spelling)
    return spellings


class Transliterator:
    """Replaces each word that contains a character which a tokenizer would drop or change.

    Args:
        round_trip: Encodes and decodes a text.
    """

    def __init__(self, round_trip: Callable[[str], str]) -> None:
        self._is_preserved = cache(lambda character: round_trip(character).casefold() == character.casefold())

    def _find_words(self, text: str) -> Iterator[regex.Match[str]]:
        """Find the words and numbers that have a missing character in or beside them."""
        characters = set(regex.sub(r"[\sA-Za-z0-9]", "", "".join(set(text))))
        if missing := {character for character in characters if not self._is_preserved(character)}:
            pattern = rf"(?:[\p{{L}}\p{{M}}\p{{N}}{regex.escape(''.join(sorted(missing)))}]|(?<=\d)[.,](?=\d))+"
            yield from (match for match in regex.finditer(pattern, text) if not missing.isdisjoint(match[0]))

    def transliterate_text(self, text: str) -> tuple[str, Sequence[int]]:
        """Spell the affected words in ASCII.

        Args:
            text: Any text.

        Returns:
            The new text, and for each of its characters the index in `text`.
        """
        spellings = {
            index: spelling
            for match in self._find_words(text)
            for index, spelling in enumerate(_spell_word(match[0]), match.start())
        }
        if not spellings:
            return text, range(len(text))
        parts = [spellings.get(index, character) for index, character in enumerate(text)]
        return "".join(parts), [index for index, part in enumerate(parts) for _ in part]

    def restore_words(self, document: str, summaries: list[str]) -> list[str]:
        """Undo `transliterate_text` in summaries, wherever a spelling has only one meaning in the document.

        Args:
            document: The original text.
            summaries: Summaries of the transliterated text.

        Returns:
            The summaries with the document's words. An amount also regains a currency sign that was dropped or changed.
        """
        originals, spellings, other_parts, position = defaultdict(set), set(), [], 0
        for match in self._find_words(document):
            variants = ["".join(_spell_word(match[0]))]
            if amount := regex.fullmatch(r"\p{Sc}(\d.*)", match[0]):
                variants += [sign + amount[1] for sign in ("", "$", "£", "€")]
            for spelling in filter(str.strip, variants):
                spellings.add(spelling)
                originals[spelling.lower()].add(match[0])
            other_parts.append(document[position : match.start()])
            position = match.end()
        other_text = " ".join([*other_parts, document[position:]])
        patterns, summary_text = [], " ".join(summaries).lower()
        for spelling in sorted((text for text in spellings if text.lower() in summary_text), key=len, reverse=True):
            flags = "i" * (len(spelling) >= _MIN_CASELESS_CHARS)
            pattern = f"{_WORD_START}(?{flags}:{regex.escape(spelling)}){_WORD_END}"
            if len(originals[spelling.lower()]) == 1 and not regex.search(pattern, other_text):
                patterns.append(pattern)
        if not patterns:
            return summaries
        union = regex.compile("|".join(patterns))
        return [union.sub(lambda match: min(originals[match[0].lower()] or {match[0]}), text) for text in summaries]
