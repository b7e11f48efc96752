"""A key-value table in SQLite that many processes may share."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from faithsum.errors import FaithsumError

_LOCK_TIMEOUT_SECONDS = 600


def compute_cache_key(*parts: str) -> bytes:
    """Compute the key of a cached value.

    Args:
        *parts: Everything that the value depends on.

    Returns:
        A 16-byte digest.
    """
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).digest()


@dataclass(frozen=True, slots=True)
class CacheTable:
    """A table whose rows are never updated. The file and the table are created on first use.

    Attributes:
        path: The SQLite file.
        description: The cache's name in error messages.
        name: The table's name.
        schema: The SQL that follows the name in `CREATE TABLE`. The first column is `key BLOB PRIMARY KEY`.
    """

    path: Path
    description: str
    name: str
    schema: str

    def read_rows(self, keys: Iterable[bytes]) -> dict[bytes, tuple[Any, ...]]:
        """Read rows by key.

        Args:
            keys: The keys to look up.

        Returns:
            The remaining columns of each key that is present.

        Raises:
            FaithsumError: If the file is corrupt or cannot be opened.
        """
        query = f"SELECT * FROM {self.name} WHERE key = ?"
        with self._open_transaction() as database:
            rows = [database.execute(query, [key]).fetchone() for key in keys]
        return {row[0]: row[1:] for row in rows if row}

    def write_rows(self, rows: Mapping[bytes, tuple[Any, ...]]) -> None:
        """Insert rows in one transaction. A key that is present keeps its row.

        Args:
            rows: The remaining columns of each key.

        Raises:
            FaithsumError: If the file is corrupt or cannot be written.
        """
        with self._open_transaction() as database:
            for key, values in rows.items():
                database.execute(f"INSERT OR IGNORE INTO {self.name} VALUES (?{', ?' * len(values)})", (key, *values))

    @contextmanager
    def _open_transaction(self) -> Iterator[sqlite3.Connection]:
        # The default journal, because a write-ahead log cannot be shared between a cluster's machines.
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=_LOCK_TIMEOUT_SECONDS)) as database, database:
                database.execute(f"CREATE TABLE IF NOT EXISTS {self.name} {self.schema}")
                database.execute("BEGIN")
                yield database
        except (sqlite3.Error, OSError) as error:
            raise FaithsumError(
                f"Cannot use the {self.description} {self.path}: {error}. Check that its disk is writable and has "
                "free space, or delete the file: it only saves time."
            ) from error
