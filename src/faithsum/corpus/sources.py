"""Streams of examples from any corpus source, each with the split that the source specifies."""

import logging
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from faithsum.corpus.columns import ColumnRequirements, normalize_column_name
from faithsum.corpus.directories import (
    SPLIT_NAMES,
    SourceFile,
    find_split_in_name,
    list_source_files,
    read_aligned_files,
)
from faithsum.corpus.hub import load_hub_dataset, read_hub_records
from faithsum.corpus.records import Example
from faithsum.corpus.rows import Row, convert_records_to_rows, read_required_rows
from faithsum.corpus.settings import DataSettings
from faithsum.errors import FaithsumError

# One file, or one of the hub's splits. Rows without a split are training rows.
SourcePart = Iterator[tuple[str, Example]]

_VALIDATED_ROW_COUNT = 200
_logger = logging.getLogger(__name__)


def get_source_name(settings: DataSettings) -> str:
    """Get the name of a source for messages.

    Args:
        settings: The corpus's settings.

    Returns:
        `settings.hub` if it is set, and otherwise `settings.path`.
    """
    return settings.hub or settings.path


def is_embedded_sample(settings: DataSettings) -> bool:
    """Detect the sample corpus by its path suffix, since each workspace has a separate copy of the package.

    Args:
        settings: The corpus's settings.

    Returns:
        Whether the source is `faithsum/corpus/sample`.
    """
    return not settings.hub and Path(settings.path).resolve().parts[-3:] == ("faithsum", "corpus", "sample")


def open_source_parts(settings: DataSettings, *, stream: bool = False) -> list[SourcePart]:
    """Open each file or hub split of a source.

    Args:
        settings: The corpus's settings.
        stream: Whether to download only the rows that are read, for a hub data set.

    Returns:
        For each part, a lazy stream of (split name, example) pairs.

    Raises:
        FaithsumError: If the directory layout is invalid, or the hub data set cannot be loaded.
    """
    explicit_columns = {"document": settings.document_column, "summary": settings.summary_column}
    requirements = ColumnRequirements(("document", "summary"), explicit_columns=explicit_columns, is_corpus=True)
    if settings.hub:
        return _open_hub_parts(settings, requirements, stream)
    return [_open_file_part(file, requirements) for file in list_source_files(Path(settings.path))]


def validate_source(settings: DataSettings) -> None:
    """Validate a source's layout, its columns and the first rows of each part, without preparing it.

    Args:
        settings: The corpus's settings.

    Raises:
        FaithsumError: If `prepare_corpus` would reject those, or none of the rows has a document and a summary.
    """
    has_usable_row = False
    for part in open_source_parts(settings, stream=True):
        for _, example in islice(part, _VALIDATED_ROW_COUNT):
            has_usable_row = has_usable_row or bool(example.document and example.summary)
    if not has_usable_row:
        raise FaithsumError(
            f"None of the first rows of {get_source_name(settings)} has both a document and a summary. "
            "Add the missing texts, or specify other columns with --document-column and --summary-column."
        )


def fetch_source(settings: DataSettings) -> None:
    """Download a hub corpus to the cache of `datasets`, from which it loads offline.

    Args:
        settings: The corpus's settings. Nothing is done for local files.

    Raises:
        FaithsumError: If the hub data set cannot be loaded.
    """
    if settings.hub:
        load_hub_dataset(settings)


def _open_file_part(file: SourceFile, requirements: ColumnRequirements) -> SourcePart:
    rows = (
        read_aligned_files(file.path, file.summary_path)
        if file.summary_path
        else read_required_rows(file.path, requirements)
    )
    return _convert_rows_to_examples(rows, file.split, file.path)


def _open_hub_parts(settings: DataSettings, requirements: ColumnRequirements, stream: bool) -> list[SourcePart]:
    datasets = load_hub_dataset(settings, stream=stream)
    parts = []
    for split_name, dataset in datasets.items():
        # The hub calls a single table "train", whatever its `split` column says.
        split = find_split_in_name(split_name, f"{settings.hub}, {split_name}") if len(datasets) > 1 else None
        if split or len(datasets) == 1:
            rows = convert_records_to_rows(read_hub_records(settings, split_name, dataset), requirements, settings.hub)
            parts.append(_convert_rows_to_examples(rows, split, settings.hub))
        else:
            _logger.warning('%s: not reading the split "%s".', settings.hub, split_name)
    return parts


def _convert_rows_to_examples(rows: Iterator[Row], split: str | None, location: object) -> SourcePart:
    for row in rows:
        example = Example(str(row["id"]).strip(), row["document"].strip(), row["summary"].strip())
        yield split or _get_row_split(row, location), example


def _get_row_split(row: Row, location: object) -> str:
    value = next((value for column, value in row.items() if normalize_column_name(column) == "split"), "train")
    if split := SPLIT_NAMES.get(str(value).strip().lower()):
        return split
    raise FaithsumError(
        f'{location}: the row with id {row["id"]} has the split "{value or ""}". '
        "Use train, validation or test, or rename the column to assign splits automatically."
    )
