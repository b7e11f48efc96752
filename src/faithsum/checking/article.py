"""An index of a source document, shared by all of its summaries."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from faithsum.text.language import is_english
from faithsum.text.lexicon import IMPLIED_NUMBERS
from faithsum.text.names import is_capitalized
from faithsum.text.quantities import find_quantities
from faithsum.text.words import Word, find_sentences

Term = str | tuple[str, str]

_BIGRAM_WEIGHT = 0.5
_ANAPHORS = frozenset({"he", "she", "they", "it", "his", "her", "their", "him"})


def extract_terms(words: Sequence[Word]) -> list[Term]:
    """Extract the retrieval terms of a word sequence.

    Args:
        words: Consecutive words.

    Returns:
        The distinct stems of content words, then the distinct bigrams of word keys, each in order of occurrence.
    """
    stems: list[Term] = [word.stem for word in words if word.is_content]
    return list(dict.fromkeys([*stems, *pairwise([word.key for word in words])]))


def starts_with_anaphor(words: Sequence[Word]) -> bool:
    """Test whether a sentence depends on an earlier one.

    Args:
        words: The words of the sentence.

    Returns:
        Whether one of the first four is a third-person pronoun.
    """
    return any(word.key in _ANAPHORS for word in words[:4])


class Article:
    """A source document with its sentences, indices and caches.

    Args:
        text: The document.

    Attributes:
        sentences: The sentences of `text`.
        inverted_index: For each term, the indices of the sentences that contain it.
        word_positions: For each word key, the (sentence index, word position) of its occurrences.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.sentences = find_sentences(text)
        self.inverted_index: dict[Term, list[int]] = defaultdict(list)
        self.word_positions: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for index, sentence in enumerate(self.sentences):
            for term in extract_terms(sentence.words):
                self.inverted_index[term].append(index)
            for position, word in enumerate(sentence.words):
                self.word_positions[word.key].append((index, position))
        # The cache of `truecasing.restore_sentence`.
        self.restored_sentences: dict[tuple[str, bool], str] = {}
        self._form_cache: dict[str, tuple[str | None, bool]] = {}
        self._source_cache: dict[tuple[tuple[Term, ...], int], list[int]] = {}
        self._evidence_cache: dict[tuple[tuple[str, ...], int], list[int]] = {}

    @cached_property
    def is_english(self) -> bool:
        """Whether the first 50 sentences are in English."""
        return is_english([word for sentence in self.sentences[:50] for word in sentence.words])

    @cached_property
    def numbers(self) -> frozenset[float]:
        """The numeric values that the text states or implies."""
        values = (quantity.value for sentence in self.sentences for quantity in find_quantities(sentence.words))
        return frozenset([*values, *(value for key, value in IMPLIED_NUMBERS.items() if key in self.word_positions)])

    @cached_property
    def name_keys(self) -> dict[str, None]:
        """The ordered set of keys that may be part of a name. In a text without capitals, all content words."""
        words = [word for sentence in self.sentences for word in sentence.words]
        keys = [key for key in dict.fromkeys([word.key for word in words if word.is_content]) if key.isalpha()]
        capitalized = {word.key for word in words if is_capitalized(word.text)}
        names = [key for key in keys if key in capitalized and is_capitalized(self.get_usual_form(key) or key)]
        return dict.fromkeys(names or keys)

    @cached_property
    def initials(self) -> str:
        """The first letter of each capitalized content word, and a space for each other content word."""
        content = (word for sentence in self.sentences for word in sentence.words if word.is_content)
        return "".join(word.key[:1] if is_capitalized(word.text) else " " for word in content)

    def get_usual_form(self, key: str) -> str | None:
        """Look up the casing of a word.

        Args:
            key: A normalized word.

        Returns:
            Its most frequent form inside a sentence, or None if the article lacks it.
        """
        return (self._form_cache.get(key) or self._find_form(key))[0]

    def is_proper_noun(self, key: str) -> bool:
        """Test whether the article capitalizes a word.

        Args:
            key: A normalized word.

        Returns:
            Whether its usual form is capitalized at a position that does not require a capital.
        """
        return (self._form_cache.get(key) or self._find_form(key))[1]

    def _find_form(self, key: str) -> tuple[str | None, bool]:
        """Compute and cache the results of `get_usual_form` and `is_proper_noun`."""
        votes: dict[str, int] = {}
        for index, position in self.word_positions.get(key, ()):
            sentence = self.sentences[index]
            word = sentence.words[position]
            # Capitalization at the start of a sentence, in a heading or after punctuation is weak evidence.
            is_ambiguous = word.text.istitle() and (
                not position
                or sentence.is_heading
                or sentence.get_text(sentence.words[position - 1].end, word.start).strip(" ,-")
            )
            votes[word.text] = votes.get(word.text, 0) + (1 if is_ambiguous else 100)
        form = max(votes, key=votes.__getitem__) if votes else None
        self._form_cache[key] = form, form is not None and is_capitalized(form) and votes[form] >= 100
        return self._form_cache[key]

    def compute_weight(self, term: Term) -> float:
        """Compute the retrieval weight of a term.

        Args:
            term: A stem or a bigram.

        Returns:
            Its logarithmic inverse sentence frequency, halved for a bigram.
        """
        inverse_frequency = math.log(1 + len(self.sentences) / max(1, len(self.inverted_index.get(term, ()))))
        return inverse_frequency if isinstance(term, str) else _BIGRAM_WEIGHT * inverse_frequency

    def _rank_sentences(self, terms: Iterable[Term]) -> list[int]:
        """Return the indices of the sentences that contain any of `terms`, by descending total weight."""
        scores: dict[int, float] = defaultdict(float)
        for term in terms:
            if sentence_indices := self.inverted_index.get(term):
                weight = self.compute_weight(term)
                for index in sentence_indices:
                    scores[index] += weight
        return sorted(sorted(scores), key=scores.__getitem__, reverse=True)

    def find_source_sentences(self, words: Sequence[Word], max_count: int = 3) -> list[int]:
        """Find the sentences that together contain most of the terms of `words`, by greedy set cover.

        Args:
            words: The query.
            max_count: The maximum number of sentences.

        Returns:
            Sentence indices, best first.
        """
        key = (tuple(extract_terms(words)), max_count)
        if key not in self._source_cache:
            self._source_cache[key] = self._compute_set_cover(*key)
        return list(self._source_cache[key])

    def _compute_set_cover(self, uncovered_terms: Sequence[Term], max_count: int) -> list[int]:
        selected_indices: list[int] = []
        uncovered_terms = [term for term in uncovered_terms if term in self.inverted_index]
        while len(selected_indices) < max_count and uncovered_terms:
            best_index = self._rank_sentences(uncovered_terms)[0]
            covered_terms = {term for term in uncovered_terms if best_index in self.inverted_index[term]}
            if selected_indices and not any(isinstance(term, str) for term in covered_terms):
                break
            selected_indices.append(best_index)
            uncovered_terms = [term for term in uncovered_terms if term not in covered_terms]
        return selected_indices

    def select_evidence(self, words: Sequence[Word], max_words: int) -> list[int]:
        """Select the sentences of an NLI premise. A paraphrase gets more sentences than a copy.

        Args:
            words: The words of the hypothesis.
            max_words: The word budget, which only the best sentence may exceed.

        Returns:
            Sentence indices, in ascending order.
        """
        key = (tuple([word.text for word in words]), max_words)
        if key not in self._evidence_cache:
            self._evidence_cache[key] = self._compute_evidence(words, max_words)
        return list(self._evidence_cache[key])

    def _compute_evidence(self, words: Sequence[Word], max_words: int) -> list[int]:
        candidate_indices = self.find_source_sentences(words)
        candidate_indices += [index - 1 for index in candidate_indices[:2] if self.depends_on_previous(index)]
        bigrams = list(pairwise(word.key for word in words))
        if 2 * sum(bigram in self.inverted_index for bigram in bigrams) <= 1.4 * len(bigrams):
            candidate_indices += [
                0,
                *self._rank_sentences(extract_terms(words))[:20],
                *range(min(20, len(self.sentences))),
            ]
        selected_indices: list[int] = []
        for index in dict.fromkeys(candidate_indices):
            word_count = len(self.sentences[index].words)
            if not selected_indices or word_count <= max_words:
                selected_indices.append(index)
                max_words -= word_count
        return sorted(selected_indices)

    def depends_on_previous(self, sentence_index: int) -> bool:
        """Test whether a sentence needs the previous one to be understood.

        Args:
            sentence_index: An index into `sentences`.

        Returns:
            Whether it starts with an anaphor and is not the first.
        """
        return sentence_index > 0 and starts_with_anaphor(self.sentences[sentence_index].words)

    def get_sentence_text(self, sentence_index: int) -> str:
        """Look up the text of a sentence.

        Args:
            sentence_index: An index into `sentences`.

        Returns:
            The sentence on one line, without inline markup or citation markers.
        """
        return self.sentences[sentence_index].excerpt.text
