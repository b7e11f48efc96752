"""Loading of the sentence splitter that the settings select."""

from collections.abc import Callable
from functools import cache

from faithsum.errors import FaithsumError
from faithsum.scoring.settings import SentenceSplitter
from faithsum.text.sentences import split_sentences

_PUNKT = "punkt_tab"


@cache
def load_sentence_splitter(name: SentenceSplitter) -> Callable[[str], list[str]]:
    """Load a sentence splitter, and download NLTK's data on first use.

    Args:
        name: "builtin" or "nltk".

    Returns:
        A function from a text to its sentences.

    Raises:
        FaithsumError: If NLTK's data is missing and cannot be downloaded.
    """
    if name == "builtin":
        return split_sentences
    import nltk

    try:
        nltk.data.find(f"tokenizers/{_PUNKT}/english/")
    except LookupError:
        try:
            nltk.download(_PUNKT, quiet=True, raise_on_error=True)
        except (ValueError, OSError) as error:
            raise FaithsumError(
                f'The sentence splitter "nltk" needs NLTK\'s {_PUNKT} data, which cannot be downloaded: '
                f"{error}. Run `faithsum fetch` with internet access, or set NLTK_DATA to a copy of the data."
            ) from error
    return nltk.sent_tokenize
