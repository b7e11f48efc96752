"""The arrangement of an input row and its results as an output row."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from faithsum.cli.result_columns import InputColumns
from faithsum.corpus.columns import ColumnRequirements, find_unused_name
from faithsum.corpus.rows import Row, SourceRow


@dataclass(frozen=True, slots=True)
class OutputLayout:
    """The output names of an input's values.

    Attributes:
        role_names: The output name of each role that is written.
        column_names: The output name of each other input column that is written.
    """

    role_names: dict[str, str]
    column_names: dict[str, str]

    def build_row(self, row: SourceRow, result: Mapping[str, Any]) -> Row:
        """Build an output row.

        Args:
            row: The input row.
            result: The command's columns for it.

        Returns:
            The roles, then the other input columns, then `result`.
        """
        roles = {name: row.role_values[role] for role, name in self.role_names.items()}
        others = {self.column_names[name]: value for name, value in row.values.items() if name in self.column_names}
        return {**roles, **others, **result}


class LayoutPlanner:
    """Observes all input rows, and then names the output columns so that no value of the user is lost.

    Args:
        requirements: The roles of the input.
    """

    def __init__(self, requirements: ColumnRequirements) -> None:
        self._explicit_roles = {role for role, name in requirements.explicit_columns.items() if name}
        self._columns = InputColumns()
        self._roles: list[str] = []
        self._role_columns: Mapping[str, str] = {}
        # The roles whose text differs from that of the column that has the role's name.
        self._changed_roles: set[str] = set()

    def add_row(self, row: SourceRow) -> None:
        """Record one row.

        Args:
            row: The input row.
        """
        self._roles, self._role_columns = list(row.role_values), row.role_columns
        self._columns.add_row(row.values)
        for role, column in row.role_columns.items():
            if column != role and role in row.values and row.values[role] != row.role_values[role]:
                self._changed_roles.add(role)

    def plan_layout(self, result_names: Collection[str], redundant_names: Collection[str] = ()) -> OutputLayout:
        """Name the output columns.

        Args:
            result_names: The columns that the command writes.
            redundant_names: Input columns that equal the result of the same name in every row.

        Returns:
            The layout.
        """
        role_columns = self._role_columns
        # A column that an option names also keeps its name, so that the same options apply to the output.
        retained_roles = {role for role in self._explicit_roles if role_columns.get(role, role) not in self._roles}
        if any(role_columns.get(role, role) in set(self._roles) - {role} for role in self._explicit_roles):
            retained_roles = set()  # The options would select other texts in the output.
        omitted_names = {column for role, column in role_columns.items() if role not in retained_roles}
        omitted_names.update(set(self._roles) - self._changed_roles, redundant_names)

        role_names = {role: role for role in self._roles}
        moves_summary = "summary" in result_names and role_names.pop("summary", None) is not None
        if moves_summary and "reference" not in role_names:
            role_names["summary"], moves_summary = "reference", False
        are_results_stale = "summary" in result_names or bool(self._changed_roles - {"id"})
        names = self._columns.assign_names({*role_names.values(), *result_names}, are_results_stale=are_results_stale)
        column_names = {column: name for column, name in names.items() if name and column not in omitted_names}
        if moves_summary and "summary" not in retained_roles:
            role_names["summary"] = find_unused_name("original_summary", column_names.values())
        return OutputLayout(role_names, column_names)
