"""A sequence that is buffered on disk."""

import pickle
from collections.abc import Iterator
from typing import IO, Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """Items in a temporary file. Iterators are independent of each other, and must start after the last append.

    Args:
        file: An empty, private file that is open for reading and writing.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._item_count = 0

    def append_item(self, item: T) -> None:
        """Append an item.

        Args:
            item: A picklable value.
        """
        pickle.dump(item, self._file)
        self._item_count += 1

    def __iter__(self) -> Iterator[T]:
        offset = 0
        for _ in range(self._item_count):
            self._file.seek(offset)
            item = pickle.load(self._file)
            offset = self._file.tell()
            yield item
