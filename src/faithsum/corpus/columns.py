"""Assignment of a table's columns to the roles document, summary, reference and id."""

import logging
import re
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

from faithsum.errors import FaithsumError

MAX_NAME_CHARS = 200

_DOCUMENT_COLUMN_NAMES = ("article", "text", "body", "content", "story", "article_text", "full_text", "source_text")
# These have the lowest priority: in a table with a text column, "source" usually holds the publisher.
FALLBACK_COLUMN_NAMES = ("source", "src", "input", "doc")
_PREDICTION_COLUMN_NAMES = ("prediction", "candidate", "generated", "generated_summary", "system_summary", "hypothesis")
_REFERENCE_COLUMN_NAMES = ("highlights", "abstract", "target", "tgt", "gold", "reference_summary", "gold_summary")
_logger = logging.getLogger(__name__)


def normalize_column_name(name: str) -> str:
    """Normalize a column name for comparison.

    Args:
        name: The name as it appears in the file.

    Returns:
        The case-folded name, with one underscore for each inner run of separators and invisible characters.
    """
    return re.sub(r"[\s_\-\ufeff\u200b]+", " ", name).strip().casefold().replace(" ", "_")


def quote_names(names: Iterable[str]) -> str:
    """Format names for a message.

    Args:
        names: Only the first 20 names, and the first 40 characters of each, are included.

    Returns:
        The names in double quotes, separated by commas.
    """
    return ", ".join(f'"{name[:40]}"' for name in list(names)[:20])


def find_unused_name(name: str, used_names: Container[str]) -> str:
    """Find a column name that is not in use.

    Args:
        name: The preferred name.
        used_names: The names to avoid.

    Returns:
        `name`, or else the first unused of `name_2`, `name_3` and so on.
    """
    candidates = chain([name], (f"{name}_{suffix}" for suffix in count(2)))
    return next(candidate for candidate in candidates if candidate not in used_names)


@dataclass(frozen=True, slots=True)
class ColumnRequirements:
    """The roles to find in a table, and the columns that the user specified for them.

    Attributes:
        required: The roles that must have a column: "document", "summary" or "reference".
        optional: The roles that may have a column. The role "id" is always optional.
        explicit_columns: The column name for a role, or None to use the default names.
        is_corpus: Whether the table is a corpus, whose summary is the human-written one and never a prediction.
    """

    required: Sequence[str]
    optional: Sequence[str] = ()
    explicit_columns: Mapping[str, str | None] = field(default_factory=dict)
    is_corpus: bool = False

    @property
    def roles(self) -> list[str]:
        """The roles to resolve. Those with an explicit column are first, so that no other role takes that column."""
        roles = [
            role for role in ("document", "summary", "reference") if role in self.required or role in self.optional
        ]
        return [*sorted(roles, key=lambda role: not self.explicit_columns.get(role)), "id"]

    def is_required_in_each_row(self, role: str) -> bool:
        """Test whether every row must have a role's cell or key, if the table has the role's column.

        Args:
            role: One of `roles`.

        Returns:
            True for a required role, and for any text that a required summary is compared with.
        """
        return role in self.required or (role in self.optional and "summary" in self.required)

    def _get_name_groups(self, role: str) -> list[tuple[str, ...]]:
        """Return the accepted names for `role`, in groups of equal priority, by descending priority."""
        if name := self.explicit_columns.get(role):
            return [(name,)]
        if role == "document":
            return [(role,), _DOCUMENT_COLUMN_NAMES, FALLBACK_COLUMN_NAMES]
        if role == "reference":
            return [(role,), _REFERENCE_COLUMN_NAMES, ("summary",)]
        if role != "summary":
            return [(role,)]
        if "reference" in self.required or "reference" in self.optional:
            return [(role,), _PREDICTION_COLUMN_NAMES]
        return [
            (role,),
            () if self.is_corpus else _PREDICTION_COLUMN_NAMES,
            ("reference", *_REFERENCE_COLUMN_NAMES),
            ("headline",),
        ]

    def find_candidates(self, role: str, names: Collection[str]) -> list[str]:
        """Find the columns that best match a role.

        Args:
            role: One of `roles`.
            names: The table's column names.

        Returns:
            The matching names of the highest priority. More than one is a tie.
        """
        groups = self._get_name_groups(role)
        if groups[0][0] in names:
            return [groups[0][0]]
        for group in groups:
            normalized_names = {normalize_column_name(name) for name in group}
            if matches := [
                name
                for name in names
                if len(name) <= MAX_NAME_CHARS and normalize_column_name(name) in normalized_names
            ]:
                return matches
        return []

    def is_satisfied_by(self, names: Collection[str]) -> bool:
        """Test whether a table has the required columns.

        Args:
            names: The table's column names.

        Returns:
            Whether every required role has at least one candidate.
        """
        return all(self.find_candidates(role, names) for role in self.required)

    def resolve_columns(self, names: Collection[str], location: object) -> dict[str, str]:
        """Assign a column to each role.

        Args:
            names: The table's column names.
            location: The table to name in messages.

        Returns:
            The column name of each role that has one.

        Raises:
            FaithsumError: If a role has several candidates, or a required or explicit column is missing.
        """
        columns: dict[str, str] = {}
        for role in self.roles:
            unassigned_names = [name for name in names if name not in columns.values()]
            candidates = self.find_candidates(role, names if self.explicit_columns.get(role) else unassigned_names)
            if len(candidates) > 1:
                remedy = "Rename one." if role == "id" else self._format_remedy(role, candidates[0])
                raise FaithsumError(f"{location} has several {role} columns: {quote_names(candidates)}. {remedy}")
            if candidates:
                columns[role] = candidates[0]
            elif role in self.required or self.explicit_columns.get(role):
                missing_name = f'"{self.explicit_columns[role]}"' if self.explicit_columns.get(role) else role
                raise FaithsumError(
                    f"{location} has no {missing_name} column. Found: {quote_names(names)}. "
                    f"{self._format_remedy(role, 'NAME')}"
                )
        self._warn_about_unused_predictions([name for name in names if name not in columns.values()], columns, location)
        return columns

    def _format_remedy(self, role: str, name: str) -> str:
        setting = f", or set data.{role}_column in params.yaml" if self.is_corpus else ""
        return f'Pass --{role}-column "{name}"{setting}.'

    def _warn_about_unused_predictions(
        self, unused_names: list[str], columns: dict[str, str], location: object
    ) -> None:
        """Warn that, next to a prediction column, "summary" may hold references instead of a system's output."""
        predictions = [name for name in unused_names if normalize_column_name(name) in _PREDICTION_COLUMN_NAMES]
        if (
            predictions
            and "summary" in self.required
            and not self.is_corpus
            and not self.explicit_columns.get("summary")
        ):
            remedy = self._format_remedy("summary", predictions[0])
            message = '%s: reading summaries from the column "%s". Is "%s" the intended column? %s'
            _logger.warning(message, location, columns["summary"], predictions[0], remedy)
