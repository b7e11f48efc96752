"""Repair of summaries that reach the maximum length in mid-sentence."""

import re

from faithsum.text.sentences import find_sentence_spans

_SENTENCE_END = re.compile(r"[.!?][\"'”’)]*$")
# A checkpoint whose limit leaves fewer words is meant to write fragments.
_MIN_FRAGMENT_WORDS = 30
_MATCHED_WORD_COUNT = 4


def end_at_sentence(document: str, summary: str) -> str:
    """Make a summary that was cut at the maximum length end with a sentence.

    Args:
        document: The model's input.
        summary: The cut summary.

    Returns:
        The summary without its last sentence, if it has several. A single long fragment is completed from the one
        sentence of `document` that it was copying, if that at most doubles its length, and otherwise ends in "...".
    """
    spans = find_sentence_spans(summary)
    if len(spans) > 1:
        return summary[: spans[-2].end_char]
    if _SENTENCE_END.search(summary) or len(summary.split()) < _MIN_FRAGMENT_WORDS:
        return summary
    # The last word may be incomplete.
    fragment = summary.rsplit(maxsplit=1)[0]
    tail = " ".join(fragment.split()[-_MATCHED_WORD_COUNT:]) + " "
    sentences = (" ".join(span.get_text(document).split()) for span in find_sentence_spans(document))
    endings = {ending for sentence in sentences for ending in sentence.split(tail)[1:]}
    if len(endings) == 1 and len(ending := endings.pop()) <= len(fragment):
        return f"{fragment} {ending}"
    return fragment.rstrip(",;:") + "..."
