"""Removal of inline markup, citation markers and redundant whitespace."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from faithsum.text.spans import Excerpt

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_WHITESPACE = re.compile(r"\s")
_REDUNDANT_SPACES = re.compile(r"^ +|(?<! ) ++\Z|(?<= ) +")
_MARKUP_CHARACTERS = "[【`<\\¹²³⁴⁵⁶⁷⁸⁹\xad\u200b\ufeff"
_CITATION = r"(?:\^|(?i:source|doc|document|ref|cite):?\ ?)?[1-9]\d{0,2}"
# Every group is deleted. markdown-it reports no offsets for links, and takes Penn Treebank quotes for code spans.
_MARKUP = re.compile(
    rf"""(\ ?\[{_CITATION}(?:\ ?[,;–-]\ ?{_CITATION})*+\](?:\(http[^\s()]*+\))?(?:,(?=\ ?\[\d))?)
      | (\ ?\[citation\ needed\] | \ ?【\d[^【】]{{0,40}}】 | (?<=[^\W\d][.,])[¹²³⁴⁵⁶⁷⁸⁹][⁰¹²³⁴⁵⁶⁷⁸⁹]*)
      | (!?\[) [^\[\]]*+ (\]\((?=[^\s()]*[/.\#])(?:[^\s()]|\([^\s()]*+\))*+(?:\ "[^"]{{0,200}}")?\))
      | (?<![\w`])(`) [^\s`'] [^`']*+ (`)(?![\w`])
      | (</?(?:b|i|u|em|strong|mark)> | \\(?=[*_$.\[\]]) | [\xad\u200b\ufeff])""",
    re.VERBOSE,
)


@cache
def build_markdown_parser() -> "MarkdownIt":
    """Build the Markdown parser.

    Returns:
        A parser of tables, ATX headings and emphasis. Its text tokens are verbatim copies of the input.
    """
    from markdown_it import MarkdownIt

    return MarkdownIt("zero").enable(["table", "heading", "emphasis"])


def _find_emphasis_delimiters(text: str) -> Iterator[tuple[int, int]]:
    """Yield the range of each delimiter, except for pairs that open inside a word, as in "2*3*4" or "f**k"."""
    position, word_end = 0, -1
    openers: list[tuple[int, int] | None] = []
    for token in build_markdown_parser().parseInline(text)[0].children or ():
        start, position = position, position + len(token.markup if token.nesting else token.content)
        if token.nesting > 0:
            openers.append(None if start == word_end else (start, position))
            word_end = position if start == word_end else word_end
        elif token.nesting < 0 and (opener := openers.pop()):
            yield from (opener, (start, position))
        elif token.content.rstrip("*")[-1:].isalnum():
            word_end = position


def _collapse_whitespace(excerpt: Excerpt) -> Excerpt:
    # The space is the only printable whitespace character.
    text = excerpt.text if excerpt.text.isprintable() else _WHITESPACE.sub(" ", excerpt.text)
    matches = _REDUNDANT_SPACES.finditer(text) if "  " in text or text.strip() != text else ()
    return Excerpt(text, excerpt.offsets).delete_ranges(match.span() for match in matches)


def remove_markup(excerpt: Excerpt) -> Excerpt:
    """Convert a block of text to plain text on one line.

    Args:
        excerpt: A paragraph, list item, heading or table row.

    Returns:
        The excerpt without emphasis, link targets, code delimiters or citation markers, and with single spaces.
    """
    excerpt = _collapse_whitespace(excerpt)
    length = len(excerpt.text)
    if any(character in excerpt.text for character in _MARKUP_CHARACTERS):
        groups = range(1, _MARKUP.groups + 1)
        excerpt = excerpt.delete_ranges(
            match.span(group) for match in _MARKUP.finditer(excerpt.text) for group in groups
        )
    if "*" in excerpt.text or "_" in excerpt.text:
        excerpt = excerpt.delete_ranges(_find_emphasis_delimiters(excerpt.text))
    if len(excerpt.text) == length:
        return excerpt
    return _collapse_whitespace(excerpt)
