"""ROUGE-1, 2, L and Lsum with Porter stems, equal to rouge-score's F1."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, pairwise
from typing import Any

import regex
from rapidfuzz.distance import LCSseq

from faithsum.scoring.settings import ScoreSettings
from faithsum.scoring.splitting import load_sentence_splitter
from faithsum.text.sentences import find_sentence_spans

_DEFAULT_SETTINGS = ScoreSettings()
_ASCII_WORD = re.compile(r"[a-z0-9]+")
# In scripts without spaces between words, each letter is a token.
_UNSPACED_SCRIPT = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = r"[\p{L}\p{Nl}\p{Nd}]"
_UNICODE_WORD = regex.compile(
    rf"[{_LETTER}&&{_UNSPACED_SCRIPT}]\p{{M}}*|(?:[{_LETTER}--{_UNSPACED_SCRIPT}]\p{{M}}*)+", regex.VERSION1
)


@dataclass(frozen=True, slots=True)
class RougeScores:
    """F1 scores, from 0 to 100.

    Attributes:
        rouge1: Unigram overlap.
        rouge2: Bigram overlap.
        rougeL: The longest common subsequence of the whole texts.
        rougeLsum: The union of the longest common subsequences of their sentences.
    """

    rouge1: float
    rouge2: float
    rougeL: float
    rougeLsum: float


@cache
def _load_stemmer() -> Any:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer()


@lru_cache(maxsize=1 << 18)
def _stem_word(word: str) -> str:
    return _load_stemmer().stem(word) if len(word) > 3 and word.isascii() else word


def extract_stems(text: str, settings: ScoreSettings = _DEFAULT_SETTINGS) -> list[str]:
    """Tokenize and stem a text as ROUGE does.

    Args:
        text: Any text.
        settings: Selects the tokenizer.

    Returns:
        The lower-cased tokens. Only ASCII words of more than three characters are stemmed.
    """
    if settings.rouge_tokenizer == "ascii" or text.isascii():
        return list(map(_stem_word, _ASCII_WORD.findall(text.lower())))
    return list(map(_stem_word, _UNICODE_WORD.findall(unicodedata.normalize("NFC", text.casefold()))))


def _extract_sentence_stems(text: str, settings: ScoreSettings) -> list[list[str]]:
    if settings.sentence_splitter == "builtin":
        # Spans exclude list markers and keep every other token, as rouge-score does.
        return [extract_stems(span.get_text(text), settings) for span in find_sentence_spans(text)]
    split_text = load_sentence_splitter(settings.sentence_splitter)
    return [extract_stems(sentence, settings) for line in text.split("\n") for sentence in split_text(line)]


def _compute_f1(match_count: int, summary_size: int, reference_size: int) -> float:
    if not match_count:
        return 0.0
    precision, recall = match_count / summary_size, match_count / reference_size
    return 100 * (2 * precision * recall / (precision + recall))


def _count_overlap(first: Iterable[Hashable], second: Iterable[Hashable]) -> int:
    """Return the size of the intersection of two multisets."""
    unmatched_counts, match_count = Counter(first), 0
    for item in second:
        if unmatched_counts.get(item):
            unmatched_counts[item] -= 1
            match_count += 1
    return match_count


def _compute_union_lcs(reference_sentence: Sequence[str], summary_sentences: Sequence[Sequence[str]]) -> list[str]:
    """Return the reference words on the longest common subsequence (LCS) with any summary sentence."""
    # Lsum depends on which of several equally long subsequences is selected, so a library's LCS cannot be used. This
    # selects the same one as rouge-score, from the same table stored as bit vectors (Hyyrö's algorithm): bit i of a
    # column is 0 if the LCS length increases at word i of the reference.
    word_masks: dict[str, int] = {}
    for index, word in enumerate(reference_sentence):
        word_masks[word] = word_masks.get(word, 0) | 1 << index
    full_mask, union_mask = (1 << len(reference_sentence)) - 1, 0
    for sentence in summary_sentences:
        column, columns = full_mask, []
        for word in sentence:
            match_mask = word_masks.get(word, 0)
            increment_mask = column & match_mask
            column = (column + increment_mask) | (column - increment_mask)
            columns.append((match_mask, match_mask | ~column))
        remaining_mask = full_mask
        for match_mask, stop_mask in reversed(columns):
            stop_bit = 1 << (stop_mask & remaining_mask).bit_length() >> 1
            if not stop_bit:
                break
            union_mask |= stop_bit & match_mask
            remaining_mask = stop_bit - 1 if stop_bit & match_mask else 2 * stop_bit - 1
    return [word for index, word in enumerate(reference_sentence) if union_mask >> index & 1]


def compute_rouge(summary: str, reference: str, settings: ScoreSettings = _DEFAULT_SETTINGS) -> RougeScores:
    """Compute the ROUGE scores of one summary.

    Args:
        summary: The summary to score.
        reference: Its reference.
        settings: Selects the tokenizer, and the sentence splitter that Lsum applies to both texts.

    Returns:
        The scores, which are 0 if either text has no words.
    """
    summary_sentences, reference_sentences = (
        _extract_sentence_stems(summary, settings),
        _extract_sentence_stems(reference, settings),
    )
    summary_stems, reference_stems = list(chain(*summary_sentences)), list(chain(*reference_sentences))
    lcs_length = LCSseq.similarity(summary_stems, reference_stems)
    if len(summary_sentences) == len(reference_sentences) == 1:
        union_lcs_length = lcs_length
    else:
        subsequences = (_compute_union_lcs(sentence, summary_sentences) for sentence in reference_sentences)
        union_lcs_length = _count_overlap(summary_stems, chain(*subsequences))
    summary_length, reference_length = len(summary_stems), len(reference_stems)
    bigram_overlap = _count_overlap(pairwise(summary_stems), pairwise(reference_stems))
    return RougeScores(
        rouge1=_compute_f1(_count_overlap(summary_stems, reference_stems), summary_length, reference_length),
        rouge2=_compute_f1(bigram_overlap, summary_length - 1, reference_length - 1),
        rougeL=_compute_f1(lcs_length, summary_length, reference_length),
        rougeLsum=_compute_f1(union_lcs_length, summary_length, reference_length),
    )
