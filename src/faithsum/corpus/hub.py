"""Corpora on the Hugging Face hub."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from faithsum.corpus.files import Record
from faithsum.corpus.settings import DataSettings
from faithsum.errors import FaithsumError

# Both commits hold Parquet files and no loading script, which `datasets` no longer runs.
PINNED_REVISIONS = {
    "abisee/cnn_dailymail": "96df5e686bee6baa90b8bee7c28b81fa3fa6223d",
    "EdinburghNLP/xsum": "7d4d486c2f8ef850b1a11aead99b894ff3dd7da9",
}
# The hub's automatic conversion, with one directory for each configuration.
PARQUET_REVISION = "refs/convert/parquet"
_COMMIT_HASH = re.compile(r"[0-9a-f]{40}")
_logger = logging.getLogger(__name__)


@contextmanager
def _translate_hub_errors(settings: DataSettings) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # `datasets`, the hub client and its HTTP library share no base class.
        if "scripts are no longer supported" in str(error):
            raise FaithsumError(
                f'The data set "{settings.hub}" has a loading script, which `datasets` does not run. '
                f"Set data.hub_revision to {PARQUET_REVISION}, the hub's Parquet conversion of it."
            ) from error
        cause = ". ".join(" ".join(str(error).split()).split(". ")[:2]).rstrip(".") or type(error).__name__
        raise FaithsumError(
            f'Cannot load the data set "{settings.hub}": {cause}. '
            "Check data.hub, data.hub_config and data.hub_revision. "
            "For an offline machine, run `faithsum fetch` on one with internet access, "
            "or set data.path to local files and data.hub to null."
        ) from error


def load_hub_dataset(settings: DataSettings, *, stream: bool = False) -> dict[str, Any]:
    """Load a data set through the cache of `datasets`.

    Args:
        settings: The data set's name, configuration and revision.
        stream: Whether to download only the rows that are read. Ignored offline.

    Returns:
        Each split, by the hub's name for it.

    Raises:
        FaithsumError: If the data set cannot be loaded, or only another commit of it is available offline.
    """
    import datasets

    revision = settings.hub_revision or PINNED_REVISIONS.get(str(settings.hub))
    config_option = {"data_dir" if revision == PARQUET_REVISION else "name": settings.hub_config}
    with _translate_hub_errors(settings):
        is_streaming = stream and not datasets.config.HF_HUB_OFFLINE
        splits = dict(datasets.load_dataset(settings.hub, revision=revision, streaming=is_streaming, **config_option))
    if not is_streaming:
        _validate_commit(splits, revision, settings)
    return splits


def _validate_commit(splits: dict[str, Any], revision: str | None, settings: DataSettings) -> None:
    """Without a connection, `datasets` ignores `revision` and loads the commit that it cached last."""
    directories = (Path(file["filename"]).parent.name for split in splits.values() for file in split.cache_files)
    commit = next(filter(_COMMIT_HASH.fullmatch, directories), None)
    if commit in (None, revision):
        return
    if revision and _COMMIT_HASH.fullmatch(revision):
        raise FaithsumError(
            f'The cache has commit {commit} of the data set "{settings.hub}", and {revision} is required. '
            "Run `faithsum fetch` on a machine with internet, or set data.hub_revision to the cached commit."
        )
    _logger.warning("%s: reading commit %s. Set data.hub_revision to it to pin the corpus.", settings.hub, commit)


def read_hub_records(settings: DataSettings, split_name: str, dataset: Any) -> Iterator[Record]:
    """Stream one split of a hub data set.

    Args:
        settings: The settings that name the data set.
        split_name: The hub's name for the split.
        dataset: The split, from `load_hub_dataset`.

    Yields:
        Each row's location and values.

    Raises:
        FaithsumError: If downloading or reading fails.
    """
    with _translate_hub_errors(settings):
        for row_number, row in enumerate(dataset, 1):
            yield f"{settings.hub}, {split_name} row {row_number}", row
