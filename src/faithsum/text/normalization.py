"""Unicode normalization, so that a tokenizer gives equal tokens for visually identical text."""

import re
import unicodedata

_NONSTANDARD_SPACE = re.compile(r"[\t\0\xa0]")


def normalize_text(text: str) -> str:
    """Normalize the Unicode form and the spaces of a text.

    Args:
        text: Any text.

    Returns:
        The text in NFC, where "é" is one code point, with spaces for tabs, NULs and no-break spaces.
    """
    return _NONSTANDARD_SPACE.sub(" ", unicodedata.normalize("NFC", text))
