"""Escaping of cell text that a spreadsheet application would evaluate or reject."""

import re

# Spreadsheet applications parse a cell as a formula if it starts with "=", "+", "-" or "@".
_FORMULA_PREFIX = re.compile(r"'*+\s*+([=+\-@])")
_NUMBER = re.compile(r"[+-]\d++([.,]\d++)?([eE][+-]?\d++)?")
_CELL_REFERENCE = r"\$?[A-Za-z]{1,3}\$?\d++"
_EVALUATED_SYNTAX = re.compile(
    rf"""
    [\w.]\(  # A call: SUM(
    | [-+*/^&=<>(@]\s*+[^\W\d][\w.]*+\s++\((?!(?:[^\W\d]|[ ])++\))  # A call with a space, unless words follow: + SUM (1
    | \|[^|!]*+!  # A command: cmd|' /c calc'!A0
    | [!\#](\$[^\W\d]|{_CELL_REFERENCE})  # Another sheet or file: Sheet2!A1
    | ^[-+@(\s]++({_CELL_REFERENCE}|"[^"]*+")\s*+([-+*/^&=<>:)]|\Z)  # A leading operand: +A1, +"a"&B2
    """,
    re.VERBOSE,
)
_ARITHMETIC = re.compile(r"[\d)%]\s*+[-+*/^&=<>]")
_WORD = re.compile(r"\b[^\W\d_]++\b")

_XLSX_UNSAFE = re.compile(r"_(?=x[0-9A-Fa-f]{4})|[\x00-\x08\x0b-\x1f\ufffe\uffff]")


class InvalidCell(str):
    """The text of a worksheet cell that has no value: an error code, or a formula without a saved result."""


def _is_formula(text: str) -> bool:
    """Match text that would compute a value, after any apostrophes. Words after a sign are only undefined names."""
    if not (prefix := _FORMULA_PREFIX.match(text)):
        return False
    expression = text[prefix.start(1) :]
    if prefix[1] == "=" or _EVALUATED_SYNTAX.search(expression):
        return True
    return bool(_ARITHMETIC.search(expression)) and not (_WORD.search(expression) or _NUMBER.fullmatch(expression))


def escape_formula(text: str) -> str:
    """Prevent a spreadsheet application from evaluating a CSV cell.

    Args:
        text: The cell's text.

    Returns:
        `text`, with a leading apostrophe if it is a formula. List items, signed numbers and @handles are unchanged.
    """
    return f"'{text}" if _is_formula(text) else text


def unescape_formula(text: str) -> str:
    """Invert `escape_formula`.

    Args:
        text: The cell's text, as stored.

    Returns:
        `text` without the apostrophe that `escape_formula` adds.
    """
    return text[1:] if text.startswith("'") and _is_formula(text) else text


def escape_xlsx(text: str) -> str:
    """Escape control characters, which XML cannot represent, in the workbook notation `_x000B_`.

    Args:
        text: The cell's text.

    Returns:
        The escaped text. An underscore that would start such an escape is escaped too.
    """
    return _XLSX_UNSAFE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
