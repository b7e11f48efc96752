"""Classification of line breaks: a hard wrap continues a paragraph, and any other line break ends one."""

import re
from collections.abc import Sequence
from itertools import pairwise

from faithsum.text.abbreviations import ABBREVIATIONS, NUMBER_ABBREVIATIONS, PREFIX_ABBREVIATIONS, SENTENCE_STARTERS
from faithsum.text.lexicon import parse_word_set

_FULL_STOP = re.compile(r"[.!?…。！？](?:[\s\"'”’)\]*_]|\[[\d^, –-]+\])*$")
_LOWERCASE_WORD = re.compile(r"[(\"'“‘*_]*+([^\W\d_]++)(?![.:]\S)")
# Words that require a complement. Particles such as "in" and "on" are absent, because a headline may end with one.
_NONFINAL_WORDS = parse_word_set(
    """the a an and or nor but of to with from into than that whose its their your our my because although whether
    between among during despite including were been"""
)
MIN_WIDTH = 20
_MAX_WIDTH = 200
# In a proportional font, full lines differ in their character counts.
_PROPORTIONAL_FILL = 0.8


def has_full_stop(text: str) -> bool:
    """Test whether a text ends with sentence-final punctuation.

    Args:
        text: Any text.

    Returns:
        Whether it ends with a period, `!`, `?` or an ellipsis, before any closing quotes, brackets, emphasis, citation
        markers and whitespace.
    """
    return bool(_FULL_STOP.search(text[-40:]))


def _get_first_word(line: str) -> str:
    return line.split(maxsplit=1)[0]


def _get_last_word(line: str) -> str:
    return line.rsplit(maxsplit=1)[-1]


def _starts_in_lowercase(line: str) -> bool:
    match = None if line[0].isupper() else _LOWERCASE_WORD.match(line.lstrip())
    return match is not None and match[1].islower()


def _is_terminated(line: str) -> bool:
    """Return whether `line` ends with a full stop that cannot belong to an abbreviation."""
    stem = _get_last_word(line).lstrip("(\"'“‘").removesuffix(".").lower()
    return (
        (line.endswith(".") or has_full_stop(line)) and stem not in ABBREVIATIONS and stem not in NUMBER_ABBREVIATIONS
    )


def _starts_sentence(line: str) -> bool:
    word = _get_first_word(line)
    return word.istitle() and word.lower() in SENTENCE_STARTERS


def _requires_continuation(line: str, next_line: str) -> bool:
    word = _get_last_word(line)
    return (
        word in _NONFINAL_WORDS
        or (word.endswith(".") and word[:-1].lower() in PREFIX_ABBREVIATIONS)
        or (word.endswith(",") and not _starts_sentence(next_line))
        or (word.endswith(("-", "\xad")) and word[-2:-1].isalnum())
        or _get_first_word(next_line) in (".", ",", ";", "?", "!")
    )


def _could_be_complete(line: str, next_line: str) -> bool:
    """Return whether `line` may lack a full stop because it is a title, or a highlight that ends with a quotation."""
    return len(line) < MIN_WIDTH or line.istitle() or line.endswith(('"', "'", "”")) or _starts_sentence(next_line)


def find_overflows(lines: Sequence[str]) -> list[float]:
    """Measure how full each line is.

    Args:
        lines: Consecutive non-blank lines, without trailing whitespace.

    Returns:
        For each line but the last, its length with the next line's first word, divided by the length of the longest
        line that could have been wrapped. A greedy wrapper breaks a line only where this exceeds 1.
    """
    width = max((len(line) for line in lines if " " in line.lstrip()), default=_MAX_WIDTH)
    return [(len(line) + 1 + len(_get_first_word(next_line))) / width for line, next_line in pairwise(lines)]


def find_wraps(lines: Sequence[str], block_starts: Sequence[bool], is_cased: bool) -> list[bool]:
    """Find the line breaks that are hard wraps.

    A break is a wrap if the grammar shows it: the line ends with a word such as "the", or the next line continues
    a capitalized sentence in lower case. If the lines appear to be wrapped, so is the break after every full line.

    Args:
        lines: Consecutive non-blank lines, without trailing whitespace.
        block_starts: For each line, whether it starts a list item or a speaker turn.
        is_cased: Whether the text has capitals.

    Returns:
        For each line but the last, whether the next line continues it.
    """
    candidates = [index for index in range(len(lines) - 1) if not block_starts[index + 1]]
    open_indices = [index for index in candidates if not _is_terminated(lines[index])]
    is_capitalized = is_cased and not _starts_in_lowercase(lines[0])
    lowercase_indices = {index for index in candidates if is_capitalized and _starts_in_lowercase(lines[index + 1])}
    if not open_indices and not lowercase_indices:
        return [False] * (len(lines) - 1)
    overflows = find_overflows(lines)
    wraps = {
        index
        for index in open_indices
        if index in lowercase_indices or _requires_continuation(lines[index], lines[index + 1])
    }
    full_indices = {index for index in candidates if overflows[index] > _PROPORTIONAL_FILL}
    is_wrapped = not full_indices.isdisjoint(wraps | lowercase_indices) or (
        has_full_stop(lines[-1])
        and 2 * len(full_indices) > len(candidates)
        and any(
            index in full_indices and not _could_be_complete(lines[index], lines[index + 1]) for index in open_indices
        )
    )
    if is_wrapped:
        is_monospaced = bool(wraps) and all(overflows[index] > 1 for index in wraps)
        full_indices = {index for index in full_indices if len(lines[index]) <= _MAX_WIDTH}
        wraps |= {index for index in full_indices if overflows[index] > 1}
        wraps |= set() if is_monospaced else full_indices.intersection(open_indices)
    return [index in wraps for index in range(len(overflows))]
