"""CoreNLP's result for each text, cached under a digest of the text and of the settings that change the result."""

import json
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Generic

from pydantic import TypeAdapter

from faithsum.annotation.jars import get_corenlp_version
from faithsum.annotation.tasks import Result, TextProcessor
from faithsum.errors import FaithsumError
from faithsum.storage.cache import CacheTable, compute_cache_key


class ResultCache(Generic[Result]):
    """Stores successful results in a file, and failures only in memory, so that the next run retries them.

    Args:
        path: The SQLite file, which processors and processes may share.
        processor: The function whose results are cached.
    """

    def __init__(self, path: Path, processor: TextProcessor[Result]) -> None:
        self._table = CacheTable(path, "CoreNLP cache", "results", "(key BLOB PRIMARY KEY, result BLOB)")
        self._scope = json.dumps([get_corenlp_version(), processor.signature], sort_keys=True)
        self._adapter = TypeAdapter(processor.result_type)
        self._failures: dict[bytes, Result] = {}

    def find_missing_texts(self, texts: Iterable[str]) -> list[str]:
        """Find the texts that have neither a cached result nor a failure in this run.

        Args:
            texts: The texts to look up.

        Returns:
            The missing texts in their order, without duplicates.
        """
        texts_by_key = {compute_cache_key(self._scope, text): text for text in texts}
        rows = self._table.read_rows(texts_by_key)
        return [text for key, text in texts_by_key.items() if key not in rows and key not in self._failures]

    def write_results(self, texts: Sequence[str], results: Sequence[Result]) -> None:
        """Store results in one transaction.

        Args:
            texts: The processed texts.
            results: The result of each text.
        """
        rows = {}
        for text, result in zip(texts, results, strict=True):
            key = compute_cache_key(self._scope, text)
            if result.failure:
                self._failures[key] = result
            else:
                rows[key] = (zlib.compress(self._adapter.dump_json(result)),)
        self._table.write_rows(rows)

    def read_results(self, texts: Iterable[str]) -> dict[str, Result]:
        """Read the results of texts that are not missing.

        Args:
            texts: The texts to look up.

        Returns:
            The result or failure of each text.

        Raises:
            FaithsumError: If a text is missing, which means that the file was deleted during the run.
        """
        texts_by_key = {compute_cache_key(self._scope, text): text for text in texts}
        rows = self._table.read_rows(texts_by_key)
        if any(key not in rows and key not in self._failures for key in texts_by_key):
            raise FaithsumError(f"The CoreNLP cache {self._table.path} was deleted during the stage. Run it again.")
        return {
            text: self._adapter.validate_json(zlib.decompress(rows[key][0])) if key in rows else self._failures[key]
            for key, text in texts_by_key.items()
        }
