"""Rendering of Jinja templates to self-contained HTML files."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from faithsum.storage.atomic import write_file_atomically


def _load_template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("faithsum.reporting.pages"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(name)


def count_page_bytes(template_name: str, **context: Any) -> int:
    """Compute the size of the file that `write_page` would write.

    Args:
        template_name: A file name in `templates`.
        **context: The template's variables.

    Returns:
        The size in bytes.
    """
    return sum(len(chunk.encode()) for chunk in _load_template(template_name).generate(**context))


def write_page(path: Path, template_name: str, **context: Any) -> None:
    """Render a template as a stream, and write the file atomically.

    Args:
        path: The HTML file. Its directory is created if it is missing.
        template_name: A file name in `templates`.
        **context: The template's variables, which are HTML-escaped.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_file_atomically(path) as temporary_path:
        _load_template(template_name).stream(**context).dump(str(temporary_path), "utf-8")
