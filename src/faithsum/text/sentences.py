"""The sentences of a document and the claims of a summary, as plain text with offsets into the original."""

from collections.abc import Iterator
from dataclasses import dataclass

from faithsum.text.boundaries import find_sentence_ranges
from faithsum.text.formatting import find_claim_start, is_heading
from faithsum.text.layout import Block, find_blocks
from faithsum.text.markers import find_inline_markers
from faithsum.text.markup import remove_markup
from faithsum.text.spans import Excerpt, Span
from faithsum.text.wrapping import has_full_stop

__all__ = [
    "PlainSentence",
    "Span",
    "find_claim_spans",
    "find_plain_claims",
    "find_plain_sentences",
    "find_sentence_spans",
    "has_full_stop",
    "split_claims",
    "split_sentences",
]

_HEADING_TYPES = ("heading", "table_header")


@dataclass(frozen=True, slots=True)
class PlainSentence:
    """A sentence without its formatting.

    Attributes:
        span: Its range in the original text, including adjacent inline markup and citation markers.
        excerpt: Its plain text on one line.
        is_heading: Whether it is in a Markdown heading or a table header, where capitals do not indicate names.
    """

    span: Span
    excerpt: Excerpt
    is_heading: bool


def _build_sentence(text: str, block: Block, content: Excerpt, start: int, end: int) -> PlainSentence:
    """Extend `content[start:end]` over the deleted markup on both sides, so that its delimiters stay paired."""
    start_char = content.offsets[start - 1] + 1 if start else block.lines[0].start_char
    end_char = content.offsets[end] if end < len(content.text) else block.lines[-1].end_char
    if start and start_char < content.offsets[start]:
        # A deleted prefix belongs to this sentence only after the last whitespace, which may be a wrapped line break.
        prefix = text[start_char - 1 : content.offsets[start] + 1].rsplit(maxsplit=1)[-1]
        start_char = content.offsets[start] - (len(prefix) - 1 if content.text[start - 1] == " " else 0)
    return PlainSentence(Span(start_char, end_char), content.get_slice(start, end), block.type in _HEADING_TYPES)


def _find_ranges(block: Block, content: Excerpt) -> Iterator[tuple[int, int]]:
    """Yield the range in `content.text` of each sentence."""
    item_start, length = 0, len(content.text)
    for item_end, next_start in (*find_inline_markers(content.text, block.marker), (length, length)):
        for start, end in find_sentence_ranges(content.text[item_start:item_end]):
            yield item_start + start, item_start + end
        item_start = next_start


def find_plain_sentences(text: str) -> Iterator[PlainSentence]:
    """Split a text into sentences.

    A wrapped line does not end a sentence. A paragraph, list item, heading, table row or speaker turn does.

    Args:
        text: Plain text or Markdown.

    Yields:
        The sentences, in order. List markers and surrounding whitespace are outside their spans.
    """
    for block in find_blocks(text):
        content = remove_markup(block.join_lines(text))
        for start, end in _find_ranges(block, content):
            yield _build_sentence(text, block, content, start, end)


def find_plain_claims(summary: str) -> list[PlainSentence]:
    """Find the sentences of a summary that claim something.

    Args:
        summary: Plain text or Markdown.

    Returns:
        The sentences, less headings, generic labels and remarks about the summary itself. A label that names a
        subject or a speaker stays in its sentence. If there are only headings, they are the claims.
    """
    claims: list[PlainSentence] = []
    headings: list[PlainSentence] = []
    for block in find_blocks(summary):
        marked_content = block.join_lines(summary)
        content = remove_markup(marked_content)
        is_bold = not block.marker and marked_content.text.removesuffix(":") == f"**{content.text.rstrip(':')}**"
        is_marked = is_bold or block.type in _HEADING_TYPES
        sentences = headings if is_heading(content.text, is_marked) else claims
        for start, end in _find_ranges(block, content):
            claim_start = start + find_claim_start(content.text[start:end], is_first=not claims)
            if claim_start < end:
                sentences.append(_build_sentence(summary, block, content, claim_start, end))
    return claims or headings


def find_sentence_spans(text: str) -> list[Span]:
    """Find sentence boundaries.

    Args:
        text: Any text.

    Returns:
        The span of each sentence of `find_plain_sentences`.
    """
    return [sentence.span for sentence in find_plain_sentences(text)]


def split_sentences(text: str) -> list[str]:
    """Split a text into sentences.

    Args:
        text: Any text.

    Returns:
        For each span of `find_sentence_spans`, its text on one line, without inline markup or citation markers.
    """
    return [sentence.excerpt.text for sentence in find_plain_sentences(text)]


def find_claim_spans(summary: str) -> list[Span]:
    """Find the boundaries of a summary's claims.

    Args:
        summary: Any text.

    Returns:
        The span of each claim of `find_plain_claims`.
    """
    return [claim.span for claim in find_plain_claims(summary)]


def split_claims(summary: str) -> list[str]:
    """Split a summary into claims.

    Args:
        summary: Any text.

    Returns:
        For each span of `find_claim_spans`, its text on one line, without inline markup or citation markers.
    """
    return [claim.excerpt.text for claim in find_plain_claims(summary)]
