"""Summaries of documents that are longer than a model's window."""

from faithsum.decoding.summarizer import Summarizer
from faithsum.text.layout import unwrap_text
from faithsum.text.sentences import Span, find_sentence_spans

# Recursion stops unless the chunks' summaries are shorter than this fraction of the document.
_MAX_CONDENSED_FRACTION = 0.9


def split_into_chunks(summarizer: Summarizer, text: str) -> list[str]:
    """Split a text into chunks of similar length that fit the window, at sentence boundaries if there are any.

    Args:
        summarizer: Supplies the window and the token counts.
        text: A document.

    Returns:
        The chunks in order, or only `text` if it fits.
    """
    (length,) = summarizer.count_tokens([text])
    if length <= summarizer.window or len(text) < 2:
        return [text]
    chunk_count = -(-length // summarizer.window)
    middle = len(text) * (chunk_count // 2) // chunk_count
    sentence_starts = [span.start_char for span in find_sentence_spans(text)[1:]]
    split_positions = sentence_starts or [text.rfind(" ", 1, middle) + 1 or middle]
    split_position = max(1, min(split_positions, key=lambda position: abs(position - middle)))
    halves = (Span(0, split_position).get_text(text).strip(), Span(split_position, len(text)).get_text(text).strip())
    return [chunk for half in halves if half for chunk in split_into_chunks(summarizer, half)]


def generate_best_summaries(summarizer: Summarizer, documents: list[str]) -> list[str]:
    """Summarize documents without chunking.

    Args:
        summarizer: The model.
        documents: Texts, which are truncated to the window.

    Returns:
        Each document's highest-scoring candidate.
    """
    return [candidates[0] for candidates in summarizer.generate_candidates(documents)] if documents else []


def condense_documents(summarizer: Summarizer, documents: list[str]) -> list[list[str]]:
    """Replace each document that exceeds the window with the summaries of its chunks, recursively.

    Args:
        summarizer: The model.
        documents: Texts of any length.

    Returns:
        For each document, the inputs of its final summarization. That is one text, none for an empty document, or
        several chunks if summarizing them does not shorten the document.
    """
    texts = [unwrap_text(text).strip() for text in documents]
    # One call measures all texts in parallel, and most of them fit.
    chunks = [
        split_into_chunks(summarizer, text) if length > summarizer.window else [text] if text else []
        for text, length in zip(texts, summarizer.count_tokens(texts), strict=True)
    ]
    long_indices = [index for index, document_chunks in enumerate(chunks) if len(document_chunks) > 1]
    outputs = iter(generate_best_summaries(summarizer, [chunk for index in long_indices for chunk in chunks[index]]))
    joined_summaries = {index: "\n".join(next(outputs) for _ in chunks[index]) for index in long_indices}
    if condensed := {
        index: text
        for index, text in joined_summaries.items()
        if len(text) < _MAX_CONDENSED_FRACTION * len(documents[index])
    }:
        condensed_chunks = condense_documents(summarizer, list(condensed.values()))
        for index, document_chunks in zip(condensed, condensed_chunks, strict=True):
            chunks[index] = document_chunks
    return chunks


def summarize_chunks(summarizer: Summarizer, chunks: list[list[str]]) -> list[list[str]]:
    """Generate the final candidates of condensed documents.

    Args:
        summarizer: The model.
        chunks: The result of `condense_documents`.

    Returns:
        At least one candidate per document, best first. Unless a document has exactly one chunk, its only candidate is
        the chunks' summaries joined by newlines.
    """
    flat_chunks = [chunk for document_chunks in chunks for chunk in document_chunks]
    outputs = iter(summarizer.generate_candidates(flat_chunks) if flat_chunks else [])
    return [
        next(outputs) if len(document_chunks) == 1 else ["\n".join(next(outputs)[0] for _ in document_chunks)]
        for document_chunks in chunks
    ]


def summarize_documents(summarizer: Summarizer, documents: list[str]) -> list[str]:
    """Summarize documents of any length. A long document's summary is the summary of its chunks' summaries.

    Args:
        summarizer: The model.
        documents: The texts.

    Returns:
        One summary per document, which is empty for an empty document.
    """
    return [candidates[0] for candidates in summarize_chunks(summarizer, condense_documents(summarizer, documents))]
