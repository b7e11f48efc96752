"""Discovery of the files of a corpus, and of the split that each file name specifies."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from faithsum.corpus import files
from faithsum.corpus.columns import quote_names
from faithsum.corpus.rows import Row, convert_to_text
from faithsum.errors import FaithsumError

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_SUMMARY_NAME_PARTS = {"article": "title", "source": "target", "src": "tgt"}
# The test files of Rush et al. (2015). `Giga` has Gigaword's; `DUC2003` and `DUC2004` have other corpora's.
_TEST_DOCUMENTS_FILE, _TEST_SUMMARIES_FILE, _GIGAWORD_TEST_DIRECTORY = "input.txt", "task1_ref0.txt", "giga"
_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class SourceFile:
    """A table, or a pair of line-aligned text files.

    Attributes:
        path: The table, or the text file of documents.
        split: The split that the path specifies, or None.
        summary_path: The line-aligned file of summaries, or None for a table.
    """

    path: Path
    split: str | None = None
    summary_path: Path | None = None


def find_split_in_name(name: str, location: object) -> str | None:
    """Find the split that a name specifies. Only whole words match, so "latest" does not specify "test".

    Args:
        name: The name of a file, a directory or a hub split.
        location: The source to name in error messages.

    Returns:
        "train", "validation", "test" or None.

    Raises:
        FaithsumError: If `name` specifies several splits.
    """
    splits = {SPLIT_NAMES[word] for word in re.findall(r"[^\W\d_]+", name.lower()) if word in SPLIT_NAMES}
    if len(splits) > 1:
        raise FaithsumError(f"{location} is named for several splits: {quote_names(sorted(splits))}. Rename it.")
    return splits.pop() if splits else None


def list_source_files(path: Path) -> list[SourceFile]:
    """List the files of a corpus, and log the files that are ignored.

    Args:
        path: A directory, which is searched recursively, or one file, which is a complete corpus whatever its name.

    Returns:
        The files, sorted by path. If any file specifies a split, files that specify none are ignored.

    Raises:
        FaithsumError: If `path` does not exist or has no corpus files, a name specifies several splits, a summary file
            is missing, or one table exists in two formats.
    """
    if not path.exists():
        raise FaithsumError(f"{path} does not exist. Set data.path in params.yaml to a file or a directory.")
    if not path.is_dir():
        return [SourceFile(path, None, _find_summary_file(path))]
    paths = sorted(_list_visible_files(path))
    source_files = [
        SourceFile(file, _find_split_in_path(file, path), summary_path)
        for file in paths
        if (summary_path := _find_summary_file(file)) or _is_table(file)
    ]
    if not source_files:
        raise FaithsumError(
            f"{path} contains no corpus files. Add tables (.csv, .tsv, .xlsx, .json, .jsonl or .parquet), "
            "or line-aligned text such as train.source and train.target."
        )
    source_files = [file for file in source_files if file.split] or source_files
    _validate_no_copies(source_files)
    used_paths = {used_path for file in source_files for used_path in (file.path, file.summary_path)}
    if unused_names := [str(file.relative_to(path)) for file in paths if file not in used_paths]:
        _logger.warning("%s: not reading %s.", path, quote_names(unused_names))
    return source_files


def _list_visible_files(directory: Path) -> Iterator[Path]:
    with files.translate_read_errors(directory):
        # Hidden files, and the lock and metadata files of Excel, macOS and Spark, are not data.
        entries = [entry for entry in directory.iterdir() if not entry.name.startswith((".", "~$", "_"))]
    for entry in entries:
        yield from _list_visible_files(entry) if entry.is_dir() else [entry]


def _is_table(path: Path) -> bool:
    return files.get_extension(path) in files.TABLE_FORMATS


def _is_gigaword_test_file(path: Path) -> bool:
    return (
        path.name.removesuffix(".gz") == _TEST_DOCUMENTS_FILE and path.parent.name.lower() == _GIGAWORD_TEST_DIRECTORY
    )


def _find_split_in_path(path: Path, directory: Path) -> str | None:
    """Prefer the innermost name, because Gigaword's valid.article.filter.txt is in the directory train."""
    if _is_gigaword_test_file(path):
        return "test"
    splits = (find_split_in_name(name, path) for name in reversed(path.relative_to(directory).parts))
    return next(filter(None, splits), None)


def _find_summary_file(path: Path) -> Path | None:
    """Return the summary file if `path` is the document file of a line-aligned pair, and otherwise None."""
    name_parts = path.name.split(".")
    if path.name.removesuffix(".gz") == _TEST_DOCUMENTS_FILE:
        summary_path = path.with_name(path.name.replace(_TEST_DOCUMENTS_FILE, _TEST_SUMMARIES_FILE))
        if not summary_path.exists() and not _is_gigaword_test_file(path):
            return None
    elif not _is_table(path) and any(part in _SUMMARY_NAME_PARTS for part in name_parts):
        summary_path = path.with_name(".".join(_SUMMARY_NAME_PARTS.get(part, part) for part in name_parts))
    else:
        return None
    if not summary_path.exists():
        raise FaithsumError(
            f"{path} has no {summary_path.name} in its directory. Create it, with one summary per line."
        )
    return summary_path


def _validate_no_copies(source_files: list[SourceFile]) -> None:
    """Reject pairs such as train.csv and train.jsonl, which would count every row twice."""
    paths_by_stem: dict[Path, Path] = {}
    for file in source_files:
        uncompressed_path = file.path.with_suffix("") if files.is_gzipped(file.path) else file.path
        first_path = paths_by_stem.setdefault(
            uncompressed_path.with_suffix("") if _is_table(uncompressed_path) else uncompressed_path, file.path
        )
        if first_path != file.path:
            raise FaithsumError(f"{first_path} and {file.path} appear to be copies of one table. Move or rename one.")


def read_aligned_files(document_path: Path, summary_path: Path) -> Iterator[Row]:
    """Stream the rows of two line-aligned text files.

    Args:
        document_path: A file with one document per line.
        summary_path: A file with the summary of each document at the same line number.

    Yields:
        Rows with `document`, `summary` and `id`, which is the line number from 1.

    Raises:
        FaithsumError: If a file cannot be read, or the line counts differ by more than trailing empty lines.
    """
    pairs = enumerate(zip_longest(_read_text_lines(document_path), _read_text_lines(summary_path)), 1)
    for line_number, (document, summary) in pairs:
        if document is not None and summary is not None:
            yield {"id": str(line_number), "document": document, "summary": summary}
        elif document or summary:  # Trailing empty lines in one file do not affect the alignment.
            shorter_path, longer_path = (
                (document_path, summary_path) if document is None else (summary_path, document_path)
            )
            line_count = line_number + sum(1 for _ in pairs)
            raise FaithsumError(
                f"{longer_path} has {line_count:,} lines and "
                f"{shorter_path} has {sum(1 for _ in _read_text_lines(shorter_path)):,}. "
                "Line-aligned files need one summary for each document, on the same line."
            )


def _read_text_lines(path: Path) -> Iterator[str]:
    # Only a line feed ends a line, as for `wc -l`: a lone carriage return would shift all later pairs.
    with files.open_text(path, newline="\n") as file:
        for line_number, line in enumerate(files.read_lines(file, path), 1):
            yield convert_to_text(line.strip(), "text", f"{path}, line {line_number}")
