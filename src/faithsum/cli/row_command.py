"""The input validation, resumption and output that `check`, `score`, `summarize` and `facts` share."""

import logging
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from more_itertools import consume, spy

import faithsum
from faithsum.cli.journal import Journal, open_journal
from faithsum.cli.layout import LayoutPlanner
from faithsum.corpus import files
from faithsum.corpus.columns import ColumnRequirements
from faithsum.corpus.formats.writers import convert_to_scalar, validate_xlsx_rows
from faithsum.corpus.output import validate_output_path, write_rows
from faithsum.corpus.overwriting import validate_overwrite
from faithsum.corpus.rows import Row, SourceRow, read_source_rows
from faithsum.corpus.spool import Spool
from faithsum.storage.digests import compute_text_digest

# The key of a result's values that are for the command's messages, and not a column.
DETAILS = "_details"

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class RowCommand:
    """A command that adds columns to each row of a file.

    Attributes:
        name: The command's name.
        requirements: The roles of the input.
        compute_results: Takes a stream of texts by role, and yields JSON-serializable columns for each, in order.
        record_result: Is called once with each row's result, whether computed or resumed.
        settings: Values whose `repr` identifies everything else that the results depend on.
        model_names: The hub names or paths of the models and weights.
        text_column: The column that a .txt output stores, or None to reject .txt files.
    """

    name: str
    requirements: ColumnRequirements
    compute_results: Callable[[Iterator[Row]], Generator[Row, None, None]]
    record_result: Callable[[Row], object]
    settings: object
    model_names: Sequence[str | None] = ()
    text_column: str | None = None


def run_row_command(command: RowCommand, input_path: Path, output_path: Path | None) -> None:
    """Validate all input, compute the results that an earlier run has not saved, and write the rows.

    Args:
        command: The command.
        input_path: The input file, or `Path("-")` for standard input.
        output_path: The output file, `Path("-")` for standard output, or None to write no rows.

    Raises:
        FaithsumError: If the input or output is invalid, or the computation raises it.
    """
    output_file = None if output_path == files.STANDARD_STREAM else output_path
    if output_file:
        validate_output_path(output_file, command.text_column)
        validate_overwrite(input_path, output_file, command.requirements)
    planner = LayoutPlanner(command.requirements)
    with TemporaryFile(dir=output_file.resolve().parent if output_file else None) as file:
        rows = Spool[SourceRow](file)
        for row in read_source_rows(input_path, command.requirements):
            planner.add_row(row)
            rows.append_item(row)
        if output_file:
            _write_file(command, rows, planner, output_file)
            return
        with closing(command.compute_results(map(_get_texts, rows))) as results:
            (first_result,), columns = spy(_record_result(command, result) for result in results)
            output_rows = map(planner.plan_layout(first_result).build_row, rows, columns)
            if output_path:
                write_rows(output_path, output_rows)
            consume(columns)


def _write_file(command: RowCommand, rows: Spool[SourceRow], planner: LayoutPlanner, path: Path) -> None:
    if files.get_extension(path) == "xlsx":
        input_layout = planner.plan_layout(())
        validate_xlsx_rows((input_layout.build_row(row, {}) for row in rows), path)
    scope = _compute_scope(command)
    keys = [compute_text_digest(f"{scope}{_get_texts(row)!r}")[:32] for row in rows]
    with open_journal(path, command.name) as (journal, directory):
        _compute_missing_results(command, rows, keys, journal)
        result_names = journal.read_result(keys[0]).keys() - {DETAILS}
        redundant_names = _find_redundant_names(rows, map(journal.read_result, keys), result_names)
        columns = (_record_result(command, journal.read_result(key)) for key in keys)
        output_rows = map(planner.plan_layout(result_names, redundant_names).build_row, rows, columns)
        write_rows(path, output_rows, command.text_column, directory)


def _compute_missing_results(command: RowCommand, rows: Iterable[SourceRow], keys: list[str], journal: Journal) -> None:
    saved_keys = journal.get_keys()
    missing_keys = [key for key in keys if key not in saved_keys]
    if len(missing_keys) < len(keys):
        _logger.info("Resuming with the saved results of %d of %d rows.", len(keys) - len(missing_keys), len(keys))
    if missing_keys:
        texts = (_get_texts(row) for row, key in zip(rows, keys, strict=True) if key not in saved_keys)
        with closing(command.compute_results(texts)) as results:
            for key, result in zip(missing_keys, results, strict=True):
                journal.append_result(key, result)


def _find_redundant_names(rows: Iterable[SourceRow], results: Iterable[Row], names: set[str]) -> set[str]:
    """Find the input columns that the results reproduce, which need no copy under another name."""
    for row, result in zip(rows, results, strict=True):
        names = {name for name in names if convert_to_scalar(row.values.get(name)) == convert_to_scalar(result[name])}
        if not names:
            break
    return names


def _get_texts(row: SourceRow) -> Row:
    return {role: text for role, text in row.role_values.items() if role != "id"}


def _record_result(command: RowCommand, result: Row) -> Row:
    command.record_result(result)
    return {name: value for name, value in result.items() if name != DETAILS}


def _compute_scope(command: RowCommand) -> str:
    """Digest the settings, and the size and modification time of the source files and of local models."""
    paths = list(Path(faithsum.__file__).parent.rglob("*.py"))
    for model_path in map(Path, filter(None, command.model_names)):
        paths += [model_path, *model_path.glob("*")]
    # The output may be in a model's directory, so hidden entries and the directories themselves do not count.
    statuses = [(path.name, path.stat()) for path in sorted(paths) if path.is_file() and not path.name.startswith(".")]
    versions = [(name, status.st_size, status.st_mtime_ns) for name, status in statuses]
    return compute_text_digest(repr((command.settings, versions)))
