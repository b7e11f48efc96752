"""The blocks of a text: paragraphs, list items, speaker turns, headings and table rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import Literal

from faithsum.text.markers import find_marker_ends, find_turn_starts
from faithsum.text.markup import build_markdown_parser
from faithsum.text.spans import Excerpt, Span
from faithsum.text.wrapping import find_wraps

# A "separator" is a line without content: a blank line, a horizontal rule, a code fence or a table's delimiter row.
BlockType = Literal["paragraph", "heading", "table_header", "table_row", "separator"]

_SEPARATOR = re.compile(r"[\s|:+]*+(?:[-=*_~─—][\s|:+]*+){3,}|\s*+(?:(?:```|~~~)\w*)?|\|[\s|:-]+")
_QUOTE_PREFIX = re.compile(r"\ufeff?(?: {0,3}>+(?: |$))*")
_HEADING_PREFIX = re.compile(r"\s*#*\s*(?:\d{1,2}(?:\.\d{1,2})*[.)]\s+)?")
# "well-" and "known" are one word, but "pre-" and "and post-war" are not.
_BROKEN_WORD = re.compile(r"(?<=\w[-\xad])\s++(?!(?:and|or|to)\s)(?=\w)")


@dataclass(frozen=True, slots=True)
class Block:
    """A part of a text that no sentence crosses.

    Attributes:
        type: Its role. A list item or a speaker turn is a "paragraph".
        lines: The content of each line, without markers or surrounding whitespace.
        marker: The list marker that precedes it, or "".
    """

    type: BlockType
    lines: tuple[Span, ...]
    marker: str

    def join_lines(self, text: str) -> Excerpt:
        """Join the block's lines.

        Args:
            text: The text that `lines` index.

        Returns:
            The content on one line, with its inline markup.
        """
        start, end = self.lines[0].start_char, self.lines[-1].end_char
        excerpt = Excerpt(text[start:end], range(start, end))
        if len(self.lines) == 1:
            return excerpt
        excerpt = excerpt.delete_ranges(
            (line.end_char - start + (not _BROKEN_WORD.match(text, line.end_char)), next_line.start_char - start)
            for line, next_line in pairwise(self.lines)
        )
        return Excerpt(" ".join(excerpt.text.splitlines()), excerpt.offsets)


def _is_table_row(line: str) -> bool:
    return (line.startswith("|") and line.endswith("|")) or ("\t" in line and line.count("\t", 4) >= 2)


def _classify_lines(lines: Sequence[str], marker_ends: Sequence[int], is_cased: bool) -> list[BlockType]:
    types: list[BlockType] = [
        "separator" if _SEPARATOR.fullmatch(line) else "table_row" if _is_table_row(line.lstrip()) else "paragraph"
        for line in lines
    ]
    # In Gigaword, which is lower-cased, "#" is a digit.
    if any("|" in line or (is_cased and line.lstrip().startswith(("# ", "##"))) for line in lines):
        tokens = build_markdown_parser().parse("\n".join(lines))
        for previous, token in zip([None, *tokens], tokens, strict=False):
            if token.map and token.type == "heading_open" and is_cased:
                types[token.map[0]] = "heading"
            elif token.map and token.type == "tr_open" and "|" in lines[token.map[0]]:
                types[token.map[0]] = "table_header" if previous and previous.type == "thead_open" else "table_row"
    for index, next_line in enumerate(lines[1:]):
        is_underlined = len(next_line) >= 3 and not next_line.strip("=-") and not marker_ends[index]
        if is_underlined and types[index] == "paragraph" and (not index or types[index - 1] != "paragraph"):
            types[index] = "heading"
    return types


def _find_content(line: str, line_start: int, block_type: BlockType, marker_end: int) -> Span:
    if block_type == "heading" and (prefix := _HEADING_PREFIX.match(line)):
        line, marker_end = line.rstrip("#").rstrip() if line.endswith((" #", " ##", " ###")) else line, prefix.end()
    elif block_type in ("table_header", "table_row"):
        line, marker_end = line.rstrip("| \t"), len(line) - len(line.lstrip("| \t"))
    return Span(line_start + len(line) - len(line[marker_end:].lstrip()), line_start + len(line))


def _find_continuations(lines: Sequence[str], marker_ends: Sequence[int], is_cased: bool) -> list[bool]:
    """Return whether each of consecutive paragraph lines continues the previous line."""
    if len(lines) == 1:
        return [False]
    block_starts = [bool(end) or is_turn for end, is_turn in zip(marker_ends, find_turn_starts(lines), strict=True)]
    continuations, marker_end = [False, *find_wraps(lines, block_starts, is_cased)], 0
    for index, line in enumerate(lines):
        has_hanging_indent = 0 < marker_end == len(line) - len(line.lstrip())
        continuations[index] |= has_hanging_indent and not block_starts[index]
        marker_end = marker_end if continuations[index] else marker_ends[index]
    return continuations


def find_blocks(text: str) -> Iterator[Block]:
    """Split a text into blocks.

    Args:
        text: Plain text or Markdown, wrapped or not.

    Yields:
        The blocks, in order, except separators.
    """
    raw_lines = text.splitlines(keepends=True)
    prefix_ends = [match.end() if (match := _QUOTE_PREFIX.match(line)) else 0 for line in raw_lines]
    lines = [line[end:].rstrip() for line, end in zip(raw_lines, prefix_ends, strict=True)]
    line_starts = list(accumulate(map(len, raw_lines), initial=0))
    is_cased = not text.replace("UNK", "").islower()
    marker_ends = find_marker_ends(lines)
    types = _classify_lines(lines, marker_ends, is_cased)
    for block_type, group in groupby(range(len(lines)), types.__getitem__):
        if block_type == "separator":
            continue
        indices = list(group)
        run = slice(indices[0], indices[-1] + 1)
        continuations = (
            _find_continuations(lines[run], marker_ends[run], is_cased)
            if block_type == "paragraph"
            else [False] * len(indices)
        )
        contents = [
            _find_content(lines[index], line_starts[index] + prefix_ends[index], block_type, marker_ends[index])
            for index in indices
        ]
        starts = [position for position, is_continuation in enumerate(continuations) if not is_continuation]
        for start, end in pairwise([*starts, len(indices)]):
            yield Block(block_type, tuple(contents[start:end]), lines[indices[start]][: marker_ends[indices[start]]])


def unwrap_text(text: str) -> str:
    """Join hard-wrapped lines, for model input.

    Args:
        text: Any text.

    Returns:
        The text with each block on one line. Other line breaks, markers and markup are unchanged.
    """
    parts, position = [], 0
    for block in find_blocks(text):
        parts += [text[position : block.lines[0].start_char], block.join_lines(text).text]
        position = block.lines[-1].end_char
    return "".join([*parts, text[position:]])
