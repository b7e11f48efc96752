"""Streaming tokenization of a corpus's documents."""

from collections.abc import Iterable, Iterator

from more_itertools import chunked

from faithsum.corpus.records import Example
from faithsum.models.tokenizer import Tokenizer, Tokens

_BATCH_SIZE = 256


def tokenize_documents(tokenizer: Tokenizer, examples: Iterable[Example]) -> Iterator[tuple[Example, Tokens]]:
    """Tokenize documents in batches.

    Args:
        tokenizer: The model's tokenizer.
        examples: Any number of examples.

    Yields:
        Each example with the tokens of its document, truncated to the model's window.
    """
    for batch in chunked(examples, _BATCH_SIZE):
        yield from zip(batch, tokenizer.tokenize_sources([example.document for example in batch]), strict=True)
