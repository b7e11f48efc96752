"""Character ranges, and excerpts that keep their offsets into the original text."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Span:
    """Half-open range of Python string indices.

    Attributes:
        start_char: The index of the first character.
        end_char: The index after the last character.
    """

    start_char: int
    end_char: int

    def get_text(self, text: str) -> str:
        """Extract the span from a text.

        Args:
            text: The text that the span indexes.

        Returns:
            `text[start_char:end_char]`.
        """
        return text[self.start_char : self.end_char]


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A subsequence of the characters of an original text, in which any whitespace may have become a space.

    Attributes:
        text: The characters.
        offsets: The index of each character in the original text. It is a `range` until a character is deleted.
    """

    text: str
    offsets: Sequence[int]

    def get_slice(self, start: int, end: int | None = None) -> "Excerpt":
        """Select a range of the excerpt.

        Args:
            start: The index in `text` of the first character.
            end: The index after the last character, or None for the end of `text`.

        Returns:
            The excerpt of `text[start:end]`.
        """
        return Excerpt(self.text[start:end], self.offsets[start:end])

    def delete_ranges(self, ranges: Iterable[tuple[int, int]]) -> "Excerpt":
        """Delete characters.

        Args:
            ranges: Half-open ranges of `text`, in any order. They may overlap.

        Returns:
            The excerpt of the remaining characters.
        """
        if not (deleted_ranges := sorted((start, end) for start, end in ranges if start < end)):
            return self
        parts, offsets, position = [], array("q"), 0
        for start, end in (*deleted_ranges, (len(self.text), len(self.text))):
            parts.append(self.text[position:start])
            offsets.extend(self.offsets[position:start])
            position = max(position, end)
        return Excerpt("".join(parts), offsets)
