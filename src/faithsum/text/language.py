"""Detection of English, the only language that the rules and the models support."""

from collections.abc import Sequence

import regex

from faithsum.text.function_words import FUNCTION_WORDS
from faithsum.text.lexicon import FOREIGN_WORDS
from faithsum.text.words import Word

# English prose of this length always has function words. A headline or a table of results need not.
_MIN_PROSE_WORDS = 30


def is_english(words: Sequence[Word]) -> bool:
    """Detect English by script and by function words.

    Args:
        words: The words of a text.

    Returns:
        Whether the text is English. A text that is too short to classify counts as English.
    """
    letters = "".join([word.text for word in words if word.text.isalpha()])
    if not letters.isascii() and 2 * len(regex.findall(r"\p{Latin}", letters)) < len(letters):
        return False
    lowercase_words = [word.text for word in words if word.text.islower()]
    function_word_count = sum(text in FUNCTION_WORDS for text in lowercase_words)
    foreign_words = [text for text in lowercase_words if text in FOREIGN_WORDS]
    if (
        len(set(foreign_words) - {"de", "la", "van", "von", "der", "del", "el"}) >= 2
        and len(foreign_words) > function_word_count
    ):
        return False
    return len(lowercase_words) < _MIN_PROSE_WORDS or function_word_count >= 0.08 * len(lowercase_words)
