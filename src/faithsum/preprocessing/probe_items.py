"""The probe's texts for test examples. They need CoreNLP's names, but no parse and no coreference."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from faithsum.annotation.corenlp import validate_failure_rate
from faithsum.annotation.records import Annotation
from faithsum.annotation.settings import ServerSettings
from faithsum.annotation.tasks import RecordPlan
from faithsum.corpus.records import Example
from faithsum.models.tokenizer import Tokens
from faithsum.preprocessing.records import ProbeItem
from faithsum.preprocessing.swaps import find_swaps


def plan_probe_items(
    examples: Iterable[tuple[Example, Tokens]], max_characters: int
) -> Iterator[RecordPlan[Annotation, ProbeItem]]:
    """Plan each example's swaps, among the names that the model reads.

    Args:
        examples: Each test example with its document's tokens.
        max_characters: The maximum number of annotated characters of a document.

    Yields:
        One plan for each example.
    """
    for example, source in examples:
        prefix_length = min(source.covered_chars, max_characters)
        yield RecordPlan([example.document[:prefix_length]], partial(_build_probe_item, example, prefix_length))


def _build_probe_item(example: Example, prefix_length: int, results: list[Annotation]) -> ProbeItem:
    # The id seeds the choice of swaps.
    annotation = replace(results[0], id=example.id)
    swaps = find_swaps(example.document, example.summary, annotation, prefix_length)
    return ProbeItem(example.id, example.document, example.summary, tuple(swaps), annotation.failure)


def count_probe_items(items: Iterable[ProbeItem], settings: ServerSettings) -> dict[str, Any]:
    """Compute the swap stage's counts.

    Args:
        items: One record for each test example.
        settings: The failure limit.

    Returns:
        The number of documents, of swaps by type, and of failures by reason.

    Raises:
        FaithsumError: If more than `max_failed_share` of the documents failed.
    """
    counts, failure_counts = Counter(documents=0, name=0, pronoun=0), Counter[str]()
    for item in items:
        counts.update(["documents", *(swap.kind for swap in item.swaps)])
        failure_counts.update([item.failure] if item.failure else [])
    validate_failure_rate(failure_counts, counts["documents"], settings)
    return {**counts, "failed": dict(failure_counts)}
