"""Line breaks in a model's input, and the spaces that a model omits when it copies across one."""

import re
from itertools import pairwise

from faithsum.text.layout import unwrap_text

_WORD = re.compile(r"\w+")
_SENTENCE_BOUNDARY_WITHOUT_SPACE = re.compile(r"[.!?:][\"'”’)]*(?=[A-Z])(\w+)")


def join_lines(summary: str) -> str:
    """Put a reference on one line, because a model that is briefly fine-tuned cannot learn to write line breaks.

    Args:
        summary: Any text.

    Returns:
        The lines, joined by spaces. If there are several after unwrapping, each that ends in a word gets a period.
    """
    if len(summary.splitlines()) < 2:
        return summary
    lines = [content for line in unwrap_text(summary).splitlines() if (content := line.strip())]
    return " ".join(line + "." * (len(lines) > 1 and line[-1].isalnum()) for line in lines)


def align_characters(original: str, joined: str) -> list[int]:
    """Map a result of `unwrap_text` or `join_lines` back to its argument.

    Args:
        original: The text with its line breaks.
        joined: The result, or a prefix of it.

    Returns:
        For each character of `joined`, its index in `original`. An inserted period has the next character's index.
    """
    indices, index = [], 0
    for character in joined:
        is_inserted = character == "." and not original[index : index + 1].strip()
        if not is_inserted and not character.isspace():
            index = max(index, original.find(character, index))
        indices.append(min(index, len(original) - 1))
        index += not is_inserted
    return indices


def restore_spaces(document: str, summaries: list[str]) -> list[str]:
    """Insert the space before a word that was copied from the start of a line, where its token has none.

    Args:
        document: The model's input.
        summaries: Its summaries.

    Returns:
        The summaries, in which "closed.Entry" is "closed. Entry" if a line of `document` starts with "Entry".
    """
    lines = [words for line in document.splitlines() if (words := _WORD.findall(line))]
    if len(lines) < 2:
        return summaries
    known_words, first_words = set(_WORD.findall(document)), {words[0] for words in lines[1:]}
    word_pairs = {before[-1] + after[0]: f"{before[-1]} {after[0]}" for before, after in pairwise(lines)}

    def separate_words(match: re.Match[str]) -> str:
        return match[0] if match[0] in known_words else word_pairs.get(match[0], match[0])

    def separate_sentences(match: re.Match[str]) -> str:
        is_joined = match[1] in first_words and match[0] not in document
        return f"{match[0].removesuffix(match[1])} {match[1]}" if is_joined else match[0]

    return [
        _SENTENCE_BOUNDARY_WITHOUT_SPACE.sub(separate_sentences, _WORD.sub(separate_words, summary))
        for summary in summaries
    ]
