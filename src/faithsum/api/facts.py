"""Extraction of fact descriptions: `faithsum.facts` and its streaming form."""

import warnings
from collections.abc import Iterable, Iterator, Sequence

from more_itertools import chunked

from faithsum.annotation.settings import FactSettings
from faithsum.text.validation import validate_text_lists

_FACT_CHUNK_SIZE = 512


def stream_facts(documents: Iterable[str], settings: FactSettings) -> Iterator[tuple[list[str], str | None]]:
    """Extract fact descriptions lazily, one chunk of documents at a time.

    Args:
        documents: English texts.
        settings: The extraction rules and the limits of the CoreNLP server.

    Yields:
        For each document, its facts and the reason why extraction failed on a sentence, or None.

    Raises:
        FaithsumError: If CoreNLP cannot be started.
    """
    from faithsum.annotation.facts import open_fact_extractor

    with open_fact_extractor(settings) as extract_facts:
        for chunk in chunked(documents, _FACT_CHUNK_SIZE):
            yield from extract_facts(chunk)


def facts(documents: Sequence[str], *, drop_bare_said: bool = False) -> list[list[str]]:
    """Extract the fact descriptions of each document with CoreNLP, which requires Java.

    A sentence on which extraction fails contributes no facts and causes a `UserWarning`.

    Args:
        documents: English texts.
        drop_bare_said: Whether to omit facts such as "dealers said".

    Returns:
        One list of facts per document, in the order of the text.

    Raises:
        FaithsumError: If `documents` is not a list of strings, or CoreNLP cannot be started.
    """
    (documents,) = validate_text_lists(documents=documents)
    results = list(stream_facts(documents, FactSettings(drop_bare_said=drop_bare_said)))
    for index, (_, failure) in enumerate(results):
        if failure:
            warnings.warn(f"A sentence of document {index} has no facts: {failure}.", stacklevel=2)
    return [document_facts for document_facts, _ in results]
