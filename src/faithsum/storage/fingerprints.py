"""Fingerprints of a computation's code, inputs and settings, which can name what changed between two runs."""

import sys
from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from faithsum.storage.digests import compute_path_digest, compute_text_digest
from faithsum.storage.sources import SourceTree

_DIGEST_PREFIX = "sha256:"
_MAX_LISTED_CHANGES = 5


class Fingerprint(str):
    """A digest that keeps the named components from which it was computed.

    Attributes:
        components: The text of each value, by name.
    """

    components: dict[str, str]

    @classmethod
    def from_components(cls, components: dict[str, str]) -> Self:
        """Compute the fingerprint of named values.

        Args:
            components: The text of each value, by name. Their order counts.

        Returns:
            A string of 20 hexadecimal digits, with `components` attached.
        """
        instance = cls(compute_text_digest(repr(components))[:20])
        instance.components = components
        return instance


def compute_fingerprint(*parts: object, ignored_fields: Collection[str] = (), **named_parts: object) -> Fingerprint:
    """Compute the fingerprint of the running script's source digest and of the given values.

    A `Path` counts by its content. Settings, dataclasses, mappings and sequences count by their items, recursively.
    Any other value counts by its `repr`.

    Args:
        *parts: Values that are named by their position.
        ignored_fields: Names of fields, at any depth, that do not change the result.
        **named_parts: Values whose names appear in messages about changes.

    Returns:
        The fingerprint.
    """
    script = Path(getattr(sys.modules["__main__"], "__file__", "__main__.py")).absolute()
    source_digests = SourceTree(script.parent).compute_digests(script.stem)
    components = {f"the source of {name}": _DIGEST_PREFIX + digest for name, digest in source_digests.items()}
    for name, value in ({f"input {index}": part for index, part in enumerate(parts)} | named_parts).items():
        components.update(_flatten_value(name, value, ignored_fields))
    return Fingerprint.from_components(components)


def _flatten_value(name: str, value: object, ignored_fields: Collection[str]) -> Iterator[tuple[str, str]]:
    if isinstance(value, BaseModel):
        value = dict(value)
    elif is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        for key, item in value.items():
            if key not in ignored_fields:
                yield from _flatten_value(f"{name}.{key}", item, ignored_fields)
    else:
        yield name, _DIGEST_PREFIX + compute_path_digest(value) if isinstance(value, Path) else repr(value)


def describe_changes(previous: Mapping[str, str], current: Mapping[str, str]) -> str:
    """Describe how the components of two fingerprints differ.

    Args:
        previous: The components of the earlier run.
        current: The components of this run.

    Returns:
        A clause such as "train.epochs changed from 1 to 2", with settings and inputs before source files.
    """
    changes = []
    for name in sorted({**previous, **current}, key=lambda name: name.startswith("the source of ")):
        old_value, new_value = previous.get(name), current.get(name)
        if old_value is None or new_value is None:
            changes.append(f"{name} was {'added' if old_value is None else 'removed'}")
        elif old_value != new_value:
            is_digest = _DIGEST_PREFIX in old_value + new_value
            changes.append(f"{name} changed" if is_digest else f"{name} changed from {old_value} to {new_value}")
    if len(changes) > _MAX_LISTED_CHANGES:
        changes[_MAX_LISTED_CHANGES:] = [f"and {len(changes) - _MAX_LISTED_CHANGES} more changed"]
    return ", ".join(changes) or "the order of the inputs changed"
