"""A summary under correction, with the record of its edits."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from faithsum.guard.records import Edit, EditReason


def _compute_growth(edits: Iterable[Edit]) -> int:
    return sum(len(edit.replacement) - len(edit.text) for edit in edits)


@dataclass(frozen=True, slots=True)
class Revision:
    """An immutable version of a summary.

    Attributes:
        original: The summary before correction.
        edits: Disjoint changes, in order, whose ranges index `original`.
    """

    original: str
    edits: tuple[Edit, ...] = ()

    @property
    def text(self) -> str:
        """`original` with `edits` applied."""
        parts, position = [], 0
        for edit in self.edits:
            parts += [self.original[position : edit.start], edit.replacement]
            position = edit.end
        return "".join(parts) + self.original[position:]

    def replace_ranges(self, replacements: Iterable[tuple[int, int, str]], reason: EditReason) -> Self:
        """Edit the current text. Overlapping edits merge, and keep the reason of the one that contains the other.

        Args:
            replacements: Disjoint, non-empty (start, end) ranges of `text`, each with its new text.
            reason: The reason to record.

        Returns:
            The edited revision.
        """
        revision = self
        for start, end, replacement in sorted(replacements, reverse=True):
            revision = revision._replace_range(start, end, replacement, reason)
        return revision

    def _replace_range(self, start: int, end: int, replacement: str, reason: EditReason) -> Self:
        before, merged, after = list[Edit](), list[Edit](), list[Edit]()
        merged_start, merged_end, offset = start, end, 0
        for edit in self.edits:
            edit_start, edit_end = edit.start + offset, edit.start + offset + len(edit.replacement)
            offset += _compute_growth([edit])
            if edit_end <= start:
                before.append(edit)
            elif edit_start >= end:
                after.append(edit)
            else:
                merged.append(edit)
                merged_start, merged_end = min(merged_start, edit_start), max(merged_end, edit_end)
                reason = edit.reason if edit_start <= start and end <= edit_end else reason
        text = self.text
        new_text = text[merged_start:start] + replacement + text[end:merged_end]
        start, end = merged_start - _compute_growth(before), merged_end - _compute_growth([*before, *merged])
        old_text = self.original[start:end]
        edits = [Edit(start, end, old_text, new_text, reason)] if new_text != old_text else []
        return type(self)(self.original, (*before, *edits, *after))
