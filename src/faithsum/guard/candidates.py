"""The candidate summaries of one document, and their consensus."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from statistics import fmean

from faithsum.checking.api import Article, extract_terms
from faithsum.text.words import find_sentence_words, find_sentences, find_stems

# Sentences with a higher word F1 tend to share their errors, so only one of them is assessed.
_MIN_DUPLICATE_F1 = 0.75
_LEAD_SENTENCE_COUNT = 3


def _build_multiset(stems: Iterable[str]) -> set[str]:
    """Mark each repetition of a stem with one more space, so that set intersection counts shared occurrences."""
    elements: set[str] = set()
    for stem in stems:
        element = stem
        while element in elements:
            element += " "
        elements.add(element)
    return elements


def _compute_f1(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / max(1, len(first) + len(second))


class CandidatePool:
    """The candidate summaries of one document.

    Args:
        texts: At least one candidate.
        article: The indexed source document.
        uses_lead: Whether the article's first three sentences count as much in the consensus as all candidates. A
            multi-sentence summary tends to restate them.
    """

    def __init__(self, texts: Sequence[str], article: Article, *, uses_lead: bool) -> None:
        self._texts, self._article, self._uses_lead = texts, article, uses_lead
        self._consensus: dict[str, float] = {}
        self._grounding: dict[str, float] = {}

    @cached_property
    def sentences(self) -> list[str]:
        """The distinct sentences of all candidates."""
        spans = ((text, sentence.span) for text in dict.fromkeys(self._texts) for sentence in find_sentences(text))
        return list(dict.fromkeys(span.get_text(text) for text, span in spans))

    @cached_property
    def _references(self) -> list[set[str]]:
        return [_build_multiset(find_stems(text)) for text in self._texts]

    @cached_property
    def _lead(self) -> set[str]:
        return _build_multiset(
            word.stem for sentence in self._article.sentences[:_LEAD_SENTENCE_COUNT] for word in sentence.words
        )

    def compute_consensus(self, summary: str) -> float:
        """Estimate ROUGE-1 with the candidates as references.

        Args:
            summary: The summary to score.

        Returns:
            The mean F1 of its stems, from 0 to 1.
        """
        if summary not in self._consensus:
            stems = _build_multiset(find_stems(summary))
            scores = [_compute_f1(stems, reference) for reference in self._references]
            if self._uses_lead:
                scores += [_compute_f1(stems, self._lead)] * len(scores)
            self._consensus[summary] = fmean(scores)
        return self._consensus[summary]

    def compute_grounding(self, sentence: str) -> float:
        """Measure the word overlap of a sentence with the article.

        Args:
            sentence: The sentence to score.

        Returns:
            The fraction of its content words and bigrams that the article contains.
        """
        if sentence not in self._grounding:
            is_in_article = [
                term in self._article.inverted_index for term in extract_terms(find_sentence_words(sentence))
            ]
            self._grounding[sentence] = fmean(is_in_article or [0])
        return self._grounding[sentence]


def filter_near_duplicates(original: str, sentences: Iterable[str]) -> Iterator[str]:
    """Deduplicate sentences by word F1.

    Args:
        original: The sentence that is being replaced.
        sentences: The alternatives, best first.

    Yields:
        Those that resemble neither `original` nor a sentence yielded before.
    """
    seen_multisets = [_build_multiset(find_stems(original))]
    for sentence in sentences:
        stems = _build_multiset(find_stems(sentence))
        if all(_compute_f1(stems, seen_stems) < _MIN_DUPLICATE_F1 for seen_stems in seen_multisets):
            seen_multisets.append(stems)
            yield sentence
