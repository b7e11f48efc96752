"""The interface between a CoreNLP stage and the code that runs and caches it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Generic, Protocol, TypeVar

from faithsum.annotation.corenlp import CoreNLP
from faithsum.annotation.settings import ServerSettings


class TextResult(Protocol):
    """A frozen dataclass with the result for one text."""

    @property
    def failure(self) -> str | None:
        """The reason why CoreNLP gave no result, or None."""


Result = TypeVar("Result", bound=TextResult)
Record = TypeVar("Record")


@dataclass(frozen=True, slots=True)
class TextProcessor(Generic[Result]):
    """A function of single texts that CoreNLP computes. Ray pickles it.

    Attributes:
        process_texts: Returns one result for each text, which must not depend on the other texts.
        result_type: The class of the results.
        signature: JSON values of everything but the text and the CoreNLP version that changes a result.
        server_settings: The server's limits, which decide only whether a text fails.
        chunk_size: Texts per unit of work. An interruption loses one chunk per worker.
    """

    process_texts: Callable[[CoreNLP, Sequence[str]], list[Result]]
    result_type: type[Result]
    signature: Mapping[str, object]
    server_settings: ServerSettings
    chunk_size: int

    @contextmanager
    def open_worker(self, url: str | None) -> Iterator[Callable[[Sequence[str]], list[Result]]]:
        """Bind `process_texts` to a server, which starts at the first request.

        Args:
            url: A server that the user runs, or None to start one.

        Yields:
            A function from texts to their results.
        """
        with CoreNLP(self.server_settings, url) as corenlp:
            yield partial(self.process_texts, corenlp)


@dataclass(frozen=True, slots=True)
class RecordPlan(Generic[Result, Record]):
    """How to compute one example's output record.

    Attributes:
        texts: The texts to process, which may be none.
        build_record: Builds the record from the results of `texts`, in that order.
    """

    texts: Sequence[str]
    build_record: Callable[[list[Result]], Record]
