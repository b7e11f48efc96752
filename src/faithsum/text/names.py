"""Name detection by capitalization.

The patterns differ on purpose. They define training data and the `names` metric, so changing one changes results.
"""

import re

# Two or more capitalized words, such as "Tom Vale" or "UN Security Council".
CAPITALIZED_RUN = re.compile(r"(?<![\w'’-])(?:[A-Z][\w-]* )+[A-Z][\w-]*")
# One or more title-case words, such as "Tom Vale", but not "UN".
TITLE_CASE_RUN = re.compile(r"\b[A-Z][a-z]+(?: [A-Z][a-z]+)*\b")
# A title-case run after a lower-case letter or a comma and a space, and therefore not at the start of a sentence.
INNER_TITLE_CASE_RUN = re.compile(rf"(?<=[a-z,] ){TITLE_CASE_RUN.pattern}")
# A capitalized word inside a sentence, or a number anywhere.
INNER_NAME_OR_NUMBER = re.compile(r"(?<=[\w,;'’][ -])[A-Z]\w*|\b\d+")
# A word that does not start with a lower-case ASCII letter, at any position.
POSSIBLE_NAME_OR_NUMBER = re.compile(r"\b[^\Wa-z]\w*")
# A vocabulary token that starts such a word. Byte-level and SentencePiece vocabularies mark a space as Ġ and ▁.
NAME_OR_NUMBER_START_TOKEN = re.compile(r"[Ġ▁][A-Z0-9]")
# The leading literal lets the regular expression engine skip to the next space.
_INNER_WORD = re.compile(r" ([^a-z\W\d_](?<=[\w,;] .)\w+)")
_MAX_TITLE_CHARS = 3
_MAX_NAME_CHARS = 100


def is_capitalized(word: str) -> bool:
    """Test whether a word is capitalized.

    Args:
        word: A word, which may be empty.

    Returns:
        Whether it starts with an upper-case letter of any script.
    """
    return word[:1].isupper()


def find_inner_capitalized_words(text: str) -> set[str]:
    """Find the words that a text capitalizes inside a sentence.

    Args:
        text: Any text.

    Returns:
        Those words of two or more characters, in lower case.
    """
    return {word.lower() for word in _INNER_WORD.findall(text) if is_capitalized(word)}


def follows_given_name(text: str, start_char: int) -> bool:
    """Test whether a word appears to be the surname in a full name.

    Args:
        text: The text that contains the word.
        start_char: The index of the word's first character.

    Returns:
        Whether the word directly follows a title-case word that is longer than "Mrs".
    """
    *_, previous_word, separator = ["", *text[max(0, start_char - _MAX_NAME_CHARS) : start_char].split(" ")]
    return (
        not separator and previous_word.isalpha() and previous_word.istitle() and len(previous_word) > _MAX_TITLE_CHARS
    )
