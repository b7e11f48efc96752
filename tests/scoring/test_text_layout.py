import pytest
from formatted_texts import SENTENCE_LISTS, format_sentences
from hypothesis import given, settings
from hypothesis import strategies as st

from faithsum.scoring.api import score
from faithsum.scoring.settings import ScoreSettings
from faithsum.scoring.summac.metric import select_sentences


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.tuples(SENTENCE_LISTS, SENTENCE_LISTS, SENTENCE_LISTS), st.data())
def test_scores_are_independent_of_wrapping_and_list_markers(tiny_settings, sentence_lists, data):
    summaries, references, documents = (
        [" ".join(sentences), data.draw(format_sentences(sentences))] for sentences in sentence_lists
    )
    expected, actual = score(summaries, references, documents, tiny_settings).rows
    assert actual == expected


@pytest.mark.parametrize(
    "summary",
    [
        "Here is a summary in 7 words:\n\nThe quarry closed. Forty wells were tested.",
        "## Summary\n\n- The **quarry** closed [1].\n- Forty wells were tested [2].",
    ],
)
def test_summac_hypotheses_exclude_formatting(summary):
    (sentences,) = select_sentences([("The quarry closed.", summary)], ScoreSettings())
    assert sentences.summary == ["The quarry closed.", "Forty wells were tested."]
