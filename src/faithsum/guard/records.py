"""The result types of the guard."""

from dataclasses import dataclass
from typing import Literal

from faithsum.checking.records import Finding, Note

EditReason = Literal["name", "pronoun", "unsupported_sentence", "other_candidate"]


@dataclass(frozen=True, slots=True)
class Edit:
    """One change to a summary. The range is half-open, in Python string indices.

    Attributes:
        start: The start of the changed range in the unguarded summary.
        end: Its end.
        text: Its text.
        replacement: The text that replaces it, which is empty for a removal.
        reason: What was corrected. "other_candidate" means that another candidate replaced the whole summary.
    """

    start: int
    end: int
    text: str
    replacement: str
    reason: EditReason


@dataclass(frozen=True, slots=True)
class GuardedSummary:
    """A corrected summary, with the errors that are still suspected in it.

    Attributes:
        summary: The corrected summary.
        unguarded: The summary before correction. For `Guard`, this is the output of unguarded decoding.
        findings: The suspected errors in `summary`.
        unsupported: The sentences of `summary` that the document does not appear to entail.
        note: The reason that nothing was checked, or None. With a note, `summary` equals `unguarded`.
        edits: The disjoint changes, in order, that turn `unguarded` into `summary`.
    """

    summary: str
    unguarded: str
    findings: tuple[Finding, ...] = ()
    unsupported: tuple[str, ...] = ()
    note: Note | None = None
    edits: tuple[Edit, ...] = ()
