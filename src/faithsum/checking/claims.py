"""The sentences of a summary, their NLI inputs, and the errors suspected in them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from scipy.special import logit

from faithsum.checking.article import Article
from faithsum.checking.mentions import NAMES, Mention, count_label_words
from faithsum.checking.records import Finding, FindingKind
from faithsum.checking.truecasing import detokenize_text, restore_sentence
from faithsum.text import lexicon
from faithsum.text.words import Sentence, Word

# The lower bound of a sentence's part of `evidence_words`.
_MIN_EVIDENCE_WORDS = 100
_MIN_CLAUSE_WORDS = 5
# Topics such as "Weather" have these endings too, but are usually bold.
_SPEAKER_ENDINGS = ("er", "or", "ist", "man", "ian")
_SPEAKER_NOUNS = (
    lexicon.PERSON_NOUNS | lexicon.MALE_NOUNS | lexicon.FEMALE_NOUNS | lexicon.TITLES | lexicon.SOURCE_NOUNS
)

_detokenize_passage = lru_cache(maxsize=4096)(detokenize_text)


def apply_replacements(summary: str, replacements: Iterable[tuple[Mention, str]]) -> str:
    """Replace mentions in a summary.

    Args:
        summary: The text that the mentions index.
        replacements: Non-overlapping mentions, each with its new text.

    Returns:
        The edited summary.
    """
    for mention, replacement in sorted(replacements, key=lambda item: -item[0].start):
        summary = summary[: mention.start] + replacement + summary[mention.end :]
    return summary


@dataclass(frozen=True, slots=True)
class Claim:
    """One sentence of a summary, with its NLI scores.

    Attributes:
        summary: The whole summary.
        sentence: The sentence's span and words.
        mentions: Its mentions, in order.
        source_sentence_indices: The article's sentences that it draws on, best first.
        premise: The evidence that it was classified against.
        entailment_log_odds: The log-odds that `premise` entails it.
        contradiction_log_odds: The log-odds that `premise` contradicts it.
        is_classified: Whether the NLI model was run. If not, `premise` is empty and both log-odds are 0.
    """

    summary: str
    sentence: Sentence
    mentions: tuple[Mention, ...]
    source_sentence_indices: tuple[int, ...]
    premise: str = ""
    entailment_log_odds: float = 0
    contradiction_log_odds: float = 0
    is_classified: bool = False

    @property
    def words(self) -> tuple[Word, ...]:
        """The words of the sentence."""
        return self.sentence.words

    @property
    def main_source_index(self) -> int | None:
        """The index of the best source sentence, or None if the article shares no term with the claim."""
        return self.source_sentence_indices[0] if self.source_sentence_indices else None

    def build_hypothesis(self, replacements: Sequence[tuple[Mention, str]], article: Article) -> str:
        """Build the NLI hypothesis for this sentence.

        Args:
            replacements: Mentions of this sentence, each with the text to substitute.
            article: The indexed source document.

        Returns:
            The edited sentence, detokenized and truecased.
        """
        label_length = count_label_words(self.sentence)
        has_topic_label = label_length > 0 and not self._is_speaker_label(label_length)
        parts, position = [], 0
        if has_topic_label and self._is_redundant_label(label_length):
            position = self.words[label_length].start
        for mention, replacement in sorted(replacements, key=lambda item: item[0].start):
            parts += [self.sentence.get_text(position, mention.start), replacement]
            position = mention.end
        return restore_sentence("".join([*parts, self.sentence.get_text(position)]), article, has_topic_label)

    def _is_speaker_label(self, label_length: int) -> bool:
        """Return whether the label ends with a name or a noun for a person. Without capitals, any label may."""
        noun = self.words[label_length - 1].key
        is_bold = self.summary.startswith("**", self.sentence.span.start_char)
        return (
            self.words[0].text.islower()
            or not _SPEAKER_NOUNS.isdisjoint({noun, noun.removesuffix("s")})
            or (noun.removesuffix("s").endswith(_SPEAKER_ENDINGS) and not is_bold)
            or any(
                mention.end_word == label_length for mention in self.mentions if mention.category in ("person", "name")
            )
        )

    def _is_redundant_label(self, label_length: int) -> bool:
        """Return whether the label has no mention and precedes a clause with its own subject, unlike "Sales: up 4%"."""
        if len(self.words) - label_length < _MIN_CLAUSE_WORDS:
            return False
        if self.mentions and self.mentions[0].start_word <= label_length:
            return self.mentions[0].start_word == label_length and self.mentions[0].category in NAMES
        return self.words[label_length].text in ("The", "A", "An", "There")


@dataclass(frozen=True, slots=True)
class SuspectedError:
    """A finding whose texts and character ranges are not yet resolved.

    Attributes:
        mention: The suspected mention.
        kind: The error type, as in `Finding`.
        evidence_index: The index of the article's relevant sentence, if any.
        suggestion: The text that should replace the mention, if known.
    """

    mention: Mention
    kind: FindingKind
    evidence_index: int | None
    suggestion: str | None = None

    def build_finding(self, summary: str, article: Article) -> Finding:
        """Resolve the mention and the evidence to text.

        Args:
            summary: The text that `mention` indexes.
            article: The indexed source document.

        Returns:
            The finding.
        """
        start, end = self.mention.start, self.mention.end
        if self.evidence_index is None:
            return Finding(start, end, summary[start:end], self.kind, "", None, None, self.suggestion)
        span = article.sentences[self.evidence_index].span
        evidence = (span.get_text(article.text), span.start_char, span.end_char)
        return Finding(start, end, summary[start:end], self.kind, *evidence, self.suggestion)


def join_sentences(article: Article, sentence_indices: Sequence[int]) -> str:
    """Join sentences of the article into a passage.

    Args:
        article: The indexed source document.
        sentence_indices: The sentences, in output order.

    Returns:
        The detokenized passage.
    """
    return _detokenize_passage(" ".join(map(article.get_sentence_text, sentence_indices)))


def build_premise(sentence: Sentence, article: Article, max_words: int) -> str:
    """Build the NLI premise for a sentence.

    Args:
        sentence: A sentence of a summary.
        article: The indexed source document.
        max_words: The word budget. A value below 100 is raised to 100.

    Returns:
        The detokenized evidence.
    """
    return join_sentences(article, article.select_evidence(sentence.words, max(_MIN_EVIDENCE_WORDS, max_words)))


def compute_log_odds(probability: float) -> float:
    """Convert a probability to finite log-odds.

    Args:
        probability: From 0 to 1. It is clipped to [1e-4, 1 - 1e-4].

    Returns:
        The natural logarithm of the odds.
    """
    clipped = min(max(probability, 1e-4), 1 - 1e-4)
    return float(logit(clipped))
