"""Replacement and removal of a summary's sentences, and the constraints on both."""

from collections.abc import Iterable, Iterator, Sequence

from faithsum.checking.api import starts_with_anaphor
from faithsum.guard.assessment import SummaryAssessment
from faithsum.guard.revision import Revision
from faithsum.text.sentences import has_full_stop
from faithsum.text.words import Word, find_sentence_words

# A sentence that shares a larger fraction of its content words with another is redundant.
_MAX_STEM_OVERLAP = 0.6
# A replacement needs half the words of the original sentence, whose count is capped at this value.
_MAX_REFERENCE_WORD_COUNT = 16
# A sentence that has this fraction of another's content words is about the same fact.
_MIN_RESTATED_FRACTION = 0.5


def _collect_content_stems(words: Iterable[Word]) -> set[str]:
    return {word.stem for word in words if word.is_content}


def _is_complete_sentence(text: str) -> bool:
    return has_full_stop(text) and text.count('"') % 2 == 0 and text.count("“") == text.count("”")


def _is_followed_by_anaphor(assessment: SummaryAssessment, sentence_index: int) -> bool:
    return any(
        starts_with_anaphor(sentence.claim.words)
        for sentence in assessment.sentences[sentence_index + 1 : sentence_index + 2]
    )


def _preserves_antecedents(assessment: SummaryAssessment, sentence_index: int, words: Sequence[Word]) -> bool:
    """Return whether `words` start with no anaphor, and keep the antecedent of the next sentence's anaphor."""
    original = assessment.sentences[sentence_index].claim
    surnames = [mention.keys[-1] for mention in original.mentions if mention.category == "person"]
    loses_antecedent = (
        _is_followed_by_anaphor(assessment, sentence_index)
        and surnames
        and surnames[0] not in {word.key for word in words}
    )
    return not loses_antecedent and not starts_with_anaphor(words)


def _get_separator(assessment: SummaryAssessment, sentence_index: int) -> str:
    """Return the text between a sentence and the previous one."""
    previous, sentence = assessment.sentences[sentence_index - 1 : sentence_index + 1]
    return assessment.text[previous.claim.sentence.span.end_char : sentence.claim.sentence.span.start_char]


def _continues_previous_sentence(assessment: SummaryAssessment, sentence_index: int) -> bool:
    if not 0 < sentence_index < len(assessment.sentences) or "\n" in _get_separator(assessment, sentence_index):
        return False
    previous, text = assessment.sentences[sentence_index - 1].text, assessment.sentences[sentence_index].text
    return not has_full_stop(previous) or text[0] in "&,;" or (text.split()[0].islower() and not previous[0].islower())


def is_whole_sentence(assessment: SummaryAssessment, sentence_index: int) -> bool:
    """Test whether a sentence can be replaced or removed without breaking an adjacent one.

    Args:
        assessment: The summary.
        sentence_index: The sentence to edit.

    Returns:
        False for a segment of a long sentence, or of one that is split at an unknown abbreviation.
    """
    return not any(_continues_previous_sentence(assessment, sentence_index + offset) for offset in (0, 1))


def is_restatement(replacement: str, original: str) -> bool:
    """Test whether a sentence is about the same fact as another.

    Args:
        replacement: The proposed sentence.
        original: The sentence to replace.

    Returns:
        Whether `replacement` has at least half of the content words of `original`.
    """
    stems, original_stems = (_collect_content_stems(find_sentence_words(text)) for text in (replacement, original))
    return len(stems & original_stems) >= _MIN_RESTATED_FRACTION * max(1, len(original_stems))


def filter_replacements(assessment: SummaryAssessment, sentence_index: int, candidates: Iterable[str]) -> Iterator[str]:
    """Select the valid replacements for a sentence.

    Args:
        assessment: The summary.
        sentence_index: The sentence to replace.
        candidates: The proposed sentences.

    Yields:
        Those that are long enough, complete if the original is, not redundant, and preserve antecedents.
    """
    original = assessment.sentences[sentence_index]
    original_text, min_words = original.text, min(len(original.claim.words), _MAX_REFERENCE_WORD_COUNT) / 2
    must_be_complete = _is_complete_sentence(original_text)
    other_sentence_stems = [
        _collect_content_stems(sentence.claim.words) for sentence in assessment.sentences if sentence is not original
    ]
    for text in candidates:
        words = find_sentence_words(text)
        stems = _collect_content_stems(words)
        if (
            text != original_text
            and len(words) >= min_words
            and (not must_be_complete or _is_complete_sentence(text))
            and all(
                len(stems & other_stems) <= _MAX_STEM_OVERLAP * min(len(stems), len(other_stems))
                for other_stems in other_sentence_stems
            )
            and _preserves_antecedents(assessment, sentence_index, words)
        ):
            yield text


def replace_sentence(assessment: SummaryAssessment, sentence_index: int, sentence: str) -> Revision:
    """Replace one sentence of a summary.

    Args:
        assessment: The summary.
        sentence_index: The sentence to replace.
        sentence: The new text.

    Returns:
        The edited summary.
    """
    span = assessment.sentences[sentence_index].claim.sentence.span
    return assessment.revision.replace_ranges([(span.start_char, span.end_char, sentence)], "unsupported_sentence")


def remove_sentence(assessment: SummaryAssessment, sentence_index: int) -> Revision | None:
    """Remove one sentence of a summary.

    Args:
        assessment: The summary.
        sentence_index: The sentence to remove.

    Returns:
        The edited summary, or None if the sentence is the first, is the only one on the line after a heading, fewer
        than two would remain, or the next one starts with an anaphor.
    """
    if not sentence_index or len(assessment.sentences) < 3 or _is_followed_by_anaphor(assessment, sentence_index):
        return None
    span, separator = (
        assessment.sentences[sentence_index].claim.sentence.span,
        _get_separator(assessment, sentence_index),
    )
    is_last = sentence_index == len(assessment.sentences) - 1
    if not is_last and not (next_separator := _get_separator(assessment, sentence_index + 1)).strip(" "):
        # The next sentence takes over the line break and the list marker.
        start, end = span.start_char, span.end_char + len(next_separator)
    elif any(map(str.isalpha, separator)):
        return None
    else:
        start, end = span.start_char - len(separator), span.end_char
    return assessment.revision.replace_ranges([(start, end, "")], "unsupported_sentence")
