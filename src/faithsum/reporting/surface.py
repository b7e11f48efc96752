"""Surface measures that confound faithfulness scores: length, name count, copy rate and broken sentences."""

import re
from collections.abc import Iterable
from itertools import groupby

from more_itertools import sliding_window

from faithsum.text.names import find_inner_capitalized_words
from faithsum.text.sentences import has_full_stop, split_sentences

NGRAM_SIZES = (1, 2, 3)
_COPY_MEASURES = {size: f"copied_{size}grams" for size in NGRAM_SIZES}
SURFACE_MEASURES = ("words", "broken_sentence", "names", *_COPY_MEASURES.values())

_WORD_CHARACTER = re.compile(r"[\w#]")  # Gigaword writes digits as #.
_ASCII_SEPARATORS = bytes(code for code in range(128) if not _WORD_CHARACTER.match(chr(code)))
_SEPARATORS_TO_SPACES = bytes.maketrans(_ASCII_SEPARATORS, b" " * len(_ASCII_SEPARATORS))
_NON_ASCII_SEPARATOR = re.compile(r"[^\x00-\x7f](?<!\w)")
_TOKEN_WITH_WORD = re.compile(r"[\w#]\S*")

_WORD_OR_PUNCTUATION = re.compile(r"\w+|[^\w\s-]")
# Words that almost never end a sentence. "in", "on" and "her" often do, so they are excluded.
_DANGLING_WORDS = (
    "a|an|the|and|or|but|of|to|at|from|into|with|than|because|its|their|our|my|your|whose|which|he|she|they"
)
_DANGLING = re.compile(rf"(?<![\w'’-])(?:{_DANGLING_WORDS})[^\w#]*$")
# No sentence ends between two words that only a space separates.
_POSSIBLY_DANGLING = re.compile(rf"\b(?:{_DANGLING_WORDS})(?![\w#]| \w)")


def split_words(text: str) -> list[bytes]:
    """Split a text into runs of word characters and "#", several times faster than a regular expression does.

    Args:
        text: Any text.

    Returns:
        The words, encoded as UTF-8.
    """
    if not text.isascii():
        text = _NON_ASCII_SEPARATOR.sub(" ", text)
    return text.encode().translate(_SEPARATORS_TO_SPACES).split()


def _iterate_ngrams(words: list[bytes], size: int) -> Iterable[object]:
    return words if size == 1 else sliding_window(words, size)


def count_broken_sentences(summary: str, reference: str) -> int:
    """Count the sentences that are cut off.

    Args:
        summary: The summary's text.
        reference: The reference summary, which shows whether the corpus ends summaries with a full stop.

    Returns:
        The number of sentences that end on a dangling word. The last sentence also counts if it lacks a full stop
        and `reference` has one.
    """
    lacks_full_stop = has_full_stop(reference) and not has_full_stop(summary)
    if not _POSSIBLY_DANGLING.search(summary):  # Splitting sentences costs more than all other measures.
        return int(lacks_full_stop and bool(summary.strip()))
    is_broken = [bool(_DANGLING.search(sentence[-40:])) for sentence in split_sentences(summary)]
    return sum(is_broken[:-1]) + (is_broken[-1] or lacks_full_stop)


class SurfaceAnalyzer:
    """Computes the surface measures of the summaries of one article.

    Args:
        document: The article's text.
        reference: Its reference summary.
    """

    def __init__(self, document: str, reference: str) -> None:
        words = split_words(document.lower())
        self._reference = reference
        self._ngrams = {size: set(_iterate_ngrams(words, size)) for size in NGRAM_SIZES}
        self._is_cased = not document.islower()
        self._cased_words = set(split_words(document))
        self._names = self._find_names(document)

    def _find_names(self, text: str) -> set[str]:
        return {word for word in find_inner_capitalized_words(text) if word.encode() not in self._cased_words}

    def count_names(self, summary: str) -> int:
        """Count the names in a summary.

        A name is a maximal sequence of words that the article or the summary capitalizes inside a sentence, and that
        the article never writes in lower case. So a lower-cased summary of a cased article has names too.

        Args:
            summary: The summary's text.

        Returns:
            The number of names, including repetitions.
        """
        names = self._names | self._find_names(summary)
        words = _WORD_OR_PUNCTUATION.findall(summary.lower())
        return sum(is_name for is_name, _ in groupby(words, names.__contains__))

    def measure_summary(self, summary: str) -> dict[str, float]:
        """Compute the `SURFACE_MEASURES` of a summary.

        Args:
            summary: The summary's text.

        Returns:
            Counts, and copy rates from 0 to 1. An undefined measure is omitted, such as the copied trigrams of two
            words, or `names` for a lower-cased article.
        """
        words = split_words(summary.lower())
        measures: dict[str, float] = {
            "words": len(_TOKEN_WITH_WORD.findall(summary)),
            "broken_sentence": count_broken_sentences(summary, self._reference),
        }
        if self._is_cased:
            measures["names"] = self.count_names(summary)
        for size, document_ngrams in self._ngrams.items():
            if len(words) >= size:
                copied_count = sum(map(document_ngrams.__contains__, _iterate_ngrams(words, size)))
                measures[_COPY_MEASURES[size]] = copied_count / (len(words) - size + 1)
        return measures
