"""SHA-256 digests of files, directories and Python syntax trees."""

import ast
import hashlib
from collections.abc import Mapping
from pathlib import Path


def compute_text_digest(text: str) -> str:
    """Compute the digest of a string.

    Args:
        text: Any string.

    Returns:
        The hexadecimal SHA-256 of its UTF-8 encoding.
    """
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()


def compute_file_digest(*paths: Path) -> str:
    """Compute one digest of the concatenated content of files.

    Args:
        *paths: The files, in order.

    Returns:
        The hexadecimal SHA-256.
    """
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def compute_path_digest(path: Path) -> str:
    """Compute the digest of a file or directory, independently of its location.

    Args:
        path: A file, or a directory, whose hidden entries (such as `.git`) are ignored. A missing path counts as an
            empty directory.

    Returns:
        The hexadecimal SHA-256 of the file, or of the relative name and content of each file in the directory.
    """
    if path.is_file():
        return compute_file_digest(path)
    relative_paths = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
    visible_paths = [file for file in relative_paths if not any(part.startswith(".") for part in file.parts)]
    return compute_text_digest(repr([(file.as_posix(), compute_file_digest(path / file)) for file in visible_paths]))


def compute_ast_digest(tree: ast.AST) -> str:
    """Compute a digest of Python code that ignores comments, docstrings and formatting.

    Args:
        tree: The parsed code.

    Returns:
        A hexadecimal SHA-256 that is equal on all supported Python versions.
    """
    return compute_text_digest(_serialize_node(tree))


def _serialize_node(node: object) -> str:
    """Serialize without positions and empty fields, which make `ast.dump` differ between Python versions."""
    if isinstance(node, list):
        return f"[{','.join(map(_serialize_node, node))}]"
    if not isinstance(node, ast.AST):
        return ascii(node)
    fields = []
    for name, value in ast.iter_fields(node):
        if isinstance(value, list):
            value = [child for child in value if not _is_ignored(child, node)]
        if value is not None and value != []:
            fields.append(f"{name}={_serialize_node(value)}")
    return f"{type(node).__name__}({','.join(fields)})"


def _is_ignored(node: object, parent: ast.AST) -> bool:
    """Match docstrings, and the empty f-string parts that some Python versions emit."""
    match node:
        case ast.Expr(value=ast.Constant(value=str())):
            return True
        case ast.Constant(value=""):
            return isinstance(parent, ast.JoinedStr)
    return False


def format_signature(components: Mapping[str, object]) -> str:
    """Format the signature of a result.

    Args:
        components: The settings and versions that the result depends on, by name.

    Returns:
        A string of the form `name:value|name:value`.
    """
    return "|".join(f"{name}:{value}" for name, value in components.items())
