"""The records that the checker returns and the check stage writes."""

from dataclasses import dataclass
from typing import Literal

FindingKind = Literal[
    "wrong_entity",
    "wrong_pronoun",
    "extrinsic_entity",
    "misspelling",
    "wrong_number",
    "wrong_time",
    "wrong_place",
]
Note = Literal["empty_summary", "empty_document", "not_english"]


@dataclass(frozen=True, slots=True)
class Finding:
    """One suspected error. Ranges are half-open, in Python string indices.

    Attributes:
        start: The start of the mention in the summary.
        end: Its end.
        text: Its text.
        kind: The error type.
        evidence: The relevant sentence of the article, or "" if there is none.
        evidence_start: The start of `evidence` in the article, or None if it is empty.
        evidence_end: Its end, or None.
        suggestion: The text that should replace `text`, if known.
    """

    start: int
    end: int
    text: str
    kind: FindingKind
    evidence: str
    evidence_start: int | None
    evidence_end: int | None
    suggestion: str | None


@dataclass(frozen=True, slots=True)
class Check:
    """The checker's result for one summary.

    Attributes:
        id: The example's identifier.
        run: The run that generated the summary.
        entity_risk: From 0 to 1.
        findings: The suspected errors, in order.
    """

    id: str
    run: str
    entity_risk: float
    findings: tuple[Finding, ...]
