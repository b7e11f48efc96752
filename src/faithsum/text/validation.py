"""Validation of the lists of texts that the Python API takes."""

from collections.abc import Iterable

from faithsum.errors import FaithsumError


def validate_text_lists(**text_lists: Iterable[str]) -> list[list[str]]:
    """Validate parallel lists of texts.

    Args:
        **text_lists: Each list, under the name of the caller's parameter.

    Returns:
        The arguments as lists, in order.

    Raises:
        FaithsumError: If an argument is a single string, holds anything but strings, or differs in length.
    """
    lists: dict[str, list[str]] = {}
    for name, texts in text_lists.items():
        if isinstance(texts, str):
            raise FaithsumError(f"`{name}` must be a list of strings, got one string. Pass [text].")
        lists[name] = list(texts)
        for index, text in enumerate(lists[name]):
            if not isinstance(text, str):
                raise FaithsumError(f"`{name}` must be a list of strings, got {type(text).__name__} at index {index}.")
    if len(set(map(len, lists.values()))) > 1:
        counts = " and ".join(f"{len(texts)} {name}" for name, texts in lists.items())
        raise FaithsumError(f"The lists must have equal lengths, got {counts}.")
    return list(lists.values())
