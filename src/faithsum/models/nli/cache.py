"""An SQLite cache of NLI predictions, keyed by a digest of everything that they depend on."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from platformdirs import user_cache_path

from faithsum.models.nli.records import NLIPair, NLIPrediction
from faithsum.storage.cache import CacheTable, compute_cache_key

_SCHEMA = "(key BLOB PRIMARY KEY, entailment REAL, contradiction REAL, neutral REAL, overlong INTEGER) WITHOUT ROWID"


def get_user_cache_path() -> Path:
    """Return the cache file of commands that run outside a workspace."""
    return user_cache_path("faithsum") / "nli.sqlite"


class NLICache:
    """A prediction cache that stores no text. Many processes may use the same file.

    Args:
        path: The SQLite file, which is created on first use.
        scope: Identifies the model and its inference settings. It is part of every key.
    """

    def __init__(self, path: Path, scope: str) -> None:
        self._table = CacheTable(path, "NLI cache", "pairs", _SCHEMA)
        self._scope = scope

    def read_predictions(self, pairs: Iterable[NLIPair]) -> dict[NLIPair, NLIPrediction]:
        """Look up pairs.

        Args:
            pairs: Premises with their hypotheses.

        Returns:
            The prediction of each pair that is cached.

        Raises:
            FaithsumError: If the file is corrupt or cannot be opened.
        """
        pairs_by_key = {compute_cache_key(self._scope, *pair): pair for pair in pairs}
        rows = self._table.read_rows(pairs_by_key)
        return {pairs_by_key[key]: NLIPrediction(row[0], row[1], row[2], bool(row[3])) for key, row in rows.items()}

    def write_predictions(self, predictions: Mapping[NLIPair, NLIPrediction]) -> None:
        """Write predictions atomically, so that an interrupted run repeats the same batches and rounding.

        Args:
            predictions: The prediction of each pair.

        Raises:
            FaithsumError: If the file is corrupt or cannot be written.
        """
        self._table.write_rows(
            {
                compute_cache_key(self._scope, *pair): (row.entailment, row.contradiction, row.neutral, row.overlong)
                for pair, row in predictions.items()
            }
        )
