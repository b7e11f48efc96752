"""The records of corpus examples and of generated summaries."""

from dataclasses import dataclass

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True, slots=True)
class Example:
    """A row of a corpus.

    Attributes:
        id: Unique within the corpus.
        document: The text to summarize.
        summary: The reference summary.
    """

    id: str
    document: str
    summary: str


@dataclass(frozen=True, slots=True)
class Summary:
    """One system's summary of an example.

    Attributes:
        id: The example's id.
        summary: The text of the summary.
        truncated: Whether the model received only the start of the document.
    """

    id: str
    summary: str
    truncated: bool


# The run name under which reference summaries are scored and reported.
REFERENCE = "reference"
