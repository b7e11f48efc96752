"""Distinction of faithsum's earlier results from a user's columns of the same names, and the new name of each."""

import json
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, get_args

from faithsum.checking.records import Note
from faithsum.corpus.columns import find_unused_name
from faithsum.corpus.formats.grid import is_blank
from faithsum.scoring.scorer import ROUGE_KEYS, SUMMAC_KEYS

_KEYS_BY_METRIC = {"rouge": ROUGE_KEYS, "summac": SUMMAC_KEYS}
_SIGNATURE_PART_BY_METRIC = {"rouge": "|rouge:", "summac": "|nli:"}
_SIGNATURE_COLUMNS = ("signature", "rouge_signature", "summac_signature")
_SCORE_COLUMNS = ("entity_risk", *ROUGE_KEYS, *SUMMAC_KEYS)


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def _is_list(value: Any, item_keys: Collection[str] = ()) -> bool:
    """Match a list, or its JSON, of objects that have `item_keys`, or of strings if there are no keys."""
    try:
        items = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return False
    item_type = dict if item_keys else str
    return isinstance(items, list) and all(
        isinstance(item, item_type) and all(key in item for key in item_keys) for item in items
    )


_VALIDATORS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(_SCORE_COLUMNS, _is_number),
    **dict.fromkeys(_SIGNATURE_COLUMNS, lambda value: str(value).startswith("faithsum:")),
    "findings": partial(_is_list, item_keys=("start", "end", "text", "kind")),
    "edits": partial(_is_list, item_keys=("start", "end", "replacement", "reason")),
    "unsupported": _is_list,
    "check_note": lambda value: value in get_args(Note),
}


class InputColumns:
    """The columns of an input table. One is a result only if all its values and its sibling columns fit.

    Attributes:
        names: The names of all rows' columns, in order, as keys.
    """

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self._valid_names: set[str] = set()
        self._invalid_names: set[str] = set()
        self._metric_signatures: set[tuple[str, str]] = set()

    def add_row(self, values: Mapping[str, Any]) -> None:
        """Record one row.

        Args:
            values: The row's values by column name.
        """
        self.names.update(dict.fromkeys(values))
        for name in values.keys() & _VALIDATORS.keys():
            if not is_blank(value := values[name]):
                (self._valid_names if _VALIDATORS[name](value) else self._invalid_names).add(name)
                if name in _SIGNATURE_COLUMNS:
                    parts = _SIGNATURE_PART_BY_METRIC.items()
                    self._metric_signatures.update((metric, name) for metric, part in parts if part in str(value))

    def _has_signature(self, metric: str, column: str) -> bool:
        return (metric, column) in self._metric_signatures and column not in self._invalid_names

    def _find_result_names(self) -> set[str]:
        valid_names = self._valid_names - self._invalid_names
        result_names = {"check_note", *(valid_names & {"findings", *_SIGNATURE_COLUMNS})}
        if "findings" in valid_names and "check_note" in self.names.keys() - self._invalid_names:
            result_names.add("entity_risk")
            if "edits" in valid_names and "unguarded" in self.names:
                result_names |= {"unsupported", "unguarded", "edits"}
            elif "entity_risk" not in self.names:  # Version 0.1 wrote `unsupported` without `edits`.
                result_names.add("unsupported")
        for metric, keys in _KEYS_BY_METRIC.items():
            if any(self._has_signature(metric, column) for column in _SIGNATURE_COLUMNS):
                result_names.update(keys)
        return (result_names & self.names.keys()) - self._invalid_names

    def assign_names(self, written_names: Collection[str], *, are_results_stale: bool) -> dict[str, str | None]:
        """Assign each input column its name in the output.

        Args:
            written_names: The columns that the command writes.
            are_results_stale: Whether the output has other texts than those that earlier results describe.

        Returns:
            The output name of each column, or None for an earlier result that is replaced or stale.
        """
        result_names = self._find_result_names()
        output_names: dict[str, str | None] = {}
        for name in self.names:
            if name in result_names:
                output_names[name] = None if are_results_stale or name in written_names else name
            elif name in written_names or (are_results_stale and name in _SCORE_COLUMNS):
                output_names[name] = find_unused_name(f"original_{name}", self.names)
            else:
                output_names[name] = name
        if "signature" in written_names and not are_results_stale:
            # The scores of a metric that is not computed again keep the signature that describes them.
            for metric, keys in _KEYS_BY_METRIC.items():
                column = f"{metric}_signature"
                if keys[0] in written_names:
                    if column in result_names:
                        output_names[column] = None
                elif self._has_signature(metric, "signature"):
                    output_names["signature"] = find_unused_name(column, self.names)
        return output_names
