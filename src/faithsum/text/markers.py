"""Detection of the list markers and speaker labels that start a line."""

import re
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_lowercase

import regex

from faithsum.text.wrapping import MIN_WIDTH, find_overflows, has_full_stop

_LIST_MARKER = re.compile(
    r"""\s*+(?:
        (?: (?P<bullet>[-*+–—])\s | (?P<symbol>[•◦▪▫■□●○‣⁃∙·➢➤►▶→✓✔✅\uf0b7]) ) \s*+ (?:\[[ xX]\]\s+)?
      | (?P<bold>\*\*)? (?P<bracket>[(\[])? (?P<ordinal>\d{1,3}(?:\.\d{1,2}(?=\.))*|[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})
        (?P<delimiter>[.)\]]|\.\)) (?:\*\*)? \s++ (?!\d+(?:m|bn)\b)
    )(?=\S)""",
    re.VERBOSE,
)
_INLINE_MARKER = re.compile(r" (?:•|(?<=[.!?:;] )\(?(\d{1,2})[.)]) (?=\S)")
_LABEL = regex.compile(
    r"""\s*+ (?:[\[(]?\d{1,2}:\d\d[\d:.]*+(?:\ ?[AP]M)?[\])]?\ (?:-\ )?)? [*_]{0,2}
    (?: (?P<lowercase>\p{Ll}\w{0,20})
      | [\p{Lu}\#@][\w\#.;'’-]{0,30} (?:\ (?:[\p{Lu}\d&][\w.'’-]{0,30}|van|von|de|of|and)){0,4} )
    (?:\ [(\[][^()\[\]]{1,40}[)\]])? [*_]{0,2} : [*_]{0,2} (?:\s|$|(?=\p{Lu}))""",
    regex.VERBOSE,
)
_ROMAN_NUMERALS = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_SEQUENCES = ([str(number) for number in range(1000)], ascii_lowercase, _ROMAN_NUMERALS.split())
_ADJACENT_ORDINALS = {pair for sequence in _SEQUENCES for pair in pairwise(sequence)}


def _get_ordinal(match: re.Match[str]) -> str:
    return (match["ordinal"] or match["bullet"] or match["symbol"]).lower()


def _is_unfinished(line: str) -> bool:
    return len(line) >= MIN_WIDTH and not line.rstrip("*_").endswith(":") and not has_full_stop(line)


def _is_bullet_in_list(
    match: re.Match[str], previous_item: re.Match[str] | None, next_line: re.Match[str] | None
) -> bool:
    """Return whether the previous item or the next line is an item whose text starts in the same case as this one."""
    return any(
        other.string[other.end()].islower() == match.string[match.end()].islower()
        for other in (previous_item, next_line)
        if other
    )


def find_marker_ends(lines: Sequence[str]) -> list[int]:
    """Find the list markers of a text.

    Args:
        lines: All lines, without trailing whitespace.

    Returns:
        For each line, the index after its list marker, or 0 if it has none. A dash or a number that was wrapped to
        the start of a line is no marker, nor is an initial, unless it belongs to a sequence.
    """
    matches = {index: match for index, line in enumerate(lines) if (match := _LIST_MARKER.match(line))}
    marker_ends = [0] * len(lines)
    if not matches:
        return marker_ends
    ordinals = set(map(_get_ordinal, matches.values()))
    sequence_ordinals = {ordinal for pair in _ADJACENT_ORDINALS if ordinals.issuperset(pair) for ordinal in pair}
    text_indices = [index for index, line in enumerate(lines) if line]
    overflows = dict(zip(text_indices, find_overflows([lines[index] for index in text_indices]), strict=False))
    previous_item = None
    for index, match in matches.items():
        could_be_wrapped = index - 1 in overflows and overflows[index - 1] > 1 and _is_unfinished(lines[index - 1])
        if match["bullet"]:
            is_marker = not could_be_wrapped or _is_bullet_in_list(match, previous_item, matches.get(index + 1))
        else:
            is_initial = match["delimiter"] == "." and match["ordinal"].isalpha()
            is_ambiguous = is_initial or (could_be_wrapped and not match["symbol"])
            # A Markdown list may number every item "1.".
            is_repeated = previous_item is not None and previous_item["ordinal"] == match["ordinal"] == "1"
            is_marker = not is_ambiguous or _get_ordinal(match) in sequence_ordinals or is_repeated
        if is_marker:
            marker_ends[index], previous_item = match.end(), match
    return marker_ends


def find_inline_markers(text: str, marker: str) -> list[tuple[int, int]]:
    """Find the markers of a list that is written on one line, such as "1) Cut costs; 2) hire".

    Args:
        text: A block's plain text.
        marker: The list marker that precedes the block, or "".

    Returns:
        The range of each bullet, and of each number that belongs to a sequence, with the spaces around it.
    """
    first_number = int("".join(filter(str.isdecimal, marker)) or 0) + 1
    if "•" not in text and f"{first_number}. " not in text and f"{first_number}) " not in text:
        return []
    bullets: list[tuple[int, int]] = []
    numbers: list[tuple[int, int]] = []
    for match in _INLINE_MARKER.finditer(text):
        if match[1] is None:
            bullets.append(match.span())
        elif int(match[1]) == first_number + len(numbers):
            numbers.append(match.span())
    return sorted(bullets + numbers) if first_number + len(numbers) > 2 else bullets


def find_turn_starts(lines: Sequence[str]) -> list[bool]:
    """Find the lines that start with a speaker's name or another label, such as "Ann Lee:" or "**Date:**".

    Args:
        lines: Consecutive non-blank lines.

    Returns:
        For each line, whether it starts with a label. A capitalized word and a colon that were wrapped to the start
        of a line are no label, unless the first line has one too.
    """
    matches = [_LABEL.match(line) if ":" in line else None for line in lines]
    if not any(matches):
        return [False] * len(lines)
    is_lowercase = matches[0] is not None and bool(matches[0]["lowercase"])
    labels = [match[0].strip() for match in matches if match and not match["lowercase"]]
    is_transcript = matches[0] is not None or 2 * len(set(labels)) <= len(labels)
    return [
        match is not None
        and (is_lowercase or not match["lowercase"])
        and (is_transcript or overflow <= 1 or has_full_stop(previous_line) or match[0].lstrip().startswith("*"))
        for match, previous_line, overflow in zip(matches, ["", *lines], [0.0, *find_overflows(lines)], strict=False)
    ]
