"""Summarization: `faithsum.summarize`, `faithsum.summarize_guarded` and their streaming forms."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike

from more_itertools import chunked

from faithsum.checking.records import Note
from faithsum.checking.scheduling import select_chunk_size
from faithsum.decoding.chunking import condense_documents, summarize_documents
from faithsum.decoding.loading import load_summarizer
from faithsum.decoding.screening import count_letters_by_script, has_content
from faithsum.decoding.summarizer import Summarizer
from faithsum.guard.records import GuardedSummary
from faithsum.guard.settings import GuardSettings
from faithsum.runtime.hardware import InferenceChoice
from faithsum.text.normalization import normalize_text
from faithsum.text.validation import validate_text_lists

_CPU_CHUNK_SIZE = 64


def _find_skip_reason(summarizer: Summarizer, document: str) -> Note | None:
    if not has_content(document):
        return "empty_document"
    if document.isascii():
        return None
    letter_counts = count_letters_by_script(document)
    readable_count = sum(letter_counts[script] for script in summarizer.scripts)
    return "not_english" if 2 * readable_count < letter_counts.total() else None


def _stream_results(
    summarizer: Summarizer, documents: Iterable[str], summarize_batch: Callable[[list[str]], list[GuardedSummary]]
) -> Iterator[GuardedSummary]:
    """Apply `summarize_batch` to the documents that can be summarized, and give the others an empty summary."""
    for batch in chunked(map(normalize_text, documents), select_chunk_size(_CPU_CHUNK_SIZE)):
        notes = [_find_skip_reason(summarizer, document) for document in batch]
        selected_documents = [document for document, note in zip(batch, notes, strict=True) if not note]
        results = iter(summarize_batch(selected_documents) if selected_documents else [])
        yield from (GuardedSummary("", "", note=note) if note else next(results) for note in notes)


def stream_unguarded_summaries(
    documents: Iterable[str], model: str, precision: InferenceChoice
) -> Iterator[GuardedSummary]:
    """Summarize documents lazily, without the guard.

    Args:
        documents: The texts to summarize.
        model: A hub name or a directory.
        precision: The summarizer's precision.

    Yields:
        One result per document, in order, without findings. A document with nothing to summarize has a note.

    Raises:
        FaithsumError: If `model` cannot be loaded.
    """
    with load_summarizer(model, precision, whole_sentences=True) as summarizer:
        yield from _stream_results(
            summarizer,
            documents,
            lambda batch: [GuardedSummary(text, text) for text in summarize_documents(summarizer, batch)],
        )


def stream_guarded_summaries(
    documents: Iterable[str], model: str, precision: InferenceChoice, settings: GuardSettings
) -> Iterator[GuardedSummary]:
    """Summarize documents lazily, with the guard.

    Args:
        documents: The texts to summarize.
        model: A hub name or a directory.
        precision: The summarizer's precision.
        settings: The guard's models, precision and thresholds.

    Yields:
        One result per document, in order.

    Raises:
        FaithsumError: If `model` or one of the guard's models cannot be loaded.
    """
    from faithsum.guard.guard import Guard

    with load_summarizer(model, precision, cache_encodings=True, whole_sentences=True) as summarizer:
        guard = Guard(summarizer, settings)
        yield from _stream_results(
            summarizer, documents, lambda batch: guard.summarize_documents(batch, condense_documents(summarizer, batch))
        )


def summarize(
    documents: Sequence[str], model: str | PathLike[str], *, precision: InferenceChoice = "auto", guard: bool = True
) -> list[str]:
    """Summarize each document with the decoding settings stored in the model.

    Args:
        documents: The texts to summarize. A text that exceeds the model's window is summarized in chunks.
        model: The hub name or directory of a BART-, PEGASUS- or T5-family checkpoint, or of an FTSum model.
        precision: The precision of the summarizer and the guard. "auto" selects the fastest for the hardware.
        guard: Whether to correct suspected errors in names and sentences. `summarize_guarded` also reports those
            that remain.

    Returns:
        One summary per document. It is empty if the document has no content, or is in a script that the model
        cannot read.

    Raises:
        FaithsumError: If `documents` is not a list of strings, or a model cannot be loaded.
    """
    if guard:
        return [result.summary for result in summarize_guarded(documents, model, precision=precision)]
    results = stream_unguarded_summaries(validate_text_lists(documents=documents)[0], str(model), precision)
    return [result.summary for result in results]


def summarize_guarded(
    documents: Sequence[str],
    model: str | PathLike[str],
    *,
    precision: InferenceChoice = "auto",
    settings: GuardSettings | None = None,
) -> list[GuardedSummary]:
    """Summarize each document, correct suspected errors, and report those that remain.

    Args:
        documents: The texts to summarize.
        model: A hub name or a directory, as for `summarize`.
        precision: The summarizer's precision. The guard also uses it if `settings` is None.
        settings: The guard's models, precision and thresholds, or None for the defaults.

    Returns:
        One result per document, with the corrected summary, its remaining findings and its unsupported sentences.

    Raises:
        FaithsumError: If `documents` is not a list of strings, or a model cannot be loaded.
    """
    settings = settings or GuardSettings(precision=precision)
    return list(stream_guarded_summaries(validate_text_lists(documents=documents)[0], str(model), precision, settings))
