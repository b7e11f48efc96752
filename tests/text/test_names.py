from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum.text import names

TEXT = "Yesterday the UN Security Council met Tom Vale, 42, in Oslo. Talks ended."


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (names.CAPITALIZED_RUN, ["UN Security Council", "Tom Vale"]),
        (names.TITLE_CASE_RUN, ["Yesterday", "Security Council", "Tom Vale", "Oslo", "Talks"]),
        (names.INNER_TITLE_CASE_RUN, ["Council", "Tom Vale", "Oslo"]),
        (names.INNER_NAME_OR_NUMBER, ["UN", "Security", "Council", "Tom", "Vale", "42", "Oslo"]),
        (
            names.POSSIBLE_NAME_OR_NUMBER,
            ["Yesterday", "UN", "Security", "Council", "Tom", "Vale", "42", "Oslo", "Talks"],
        ),
    ],
)
def test_pattern_matches_its_documented_spans(pattern, expected):
    assert pattern.findall(TEXT) == expected


def test_start_token_requires_a_space_marker_and_a_capital_or_digit():
    tokens = ["ĠTom", "▁42", "Tom", "Ġtom", "Ġ"]
    assert list(filter(names.NAME_OR_NUMBER_START_TOKEN.match, tokens)) == ["ĠTom", "▁42"]


@given(
    st.lists(
        st.tuples(st.sampled_from(["Tom", "UN", "Émile", "été", "met", "I", "42"]), st.sampled_from(["", *",;.!"]))
    )
)
def test_inner_capitalized_words_match_a_word_by_word_scan(tokens):
    text = " ".join(word + punctuation for word, punctuation in tokens)
    expected = {
        word.lower()
        for (_, previous_punctuation), (word, _) in pairwise(tokens)
        if previous_punctuation not in (".", "!") and word in ("Tom", "UN", "Émile")
    }
    assert names.find_inner_capitalized_words(text) == expected


@pytest.mark.parametrize(
    ("word", "expected"), [("Tom", True), ("Émile", True), ("eBay", False), ("4", False), ("", False)]
)
def test_is_capitalized_depends_on_the_first_character(word, expected):
    assert names.is_capitalized(word) == expected


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        ("Mary ", True),
        ("We met Mary ", True),
        ("", False),
        ("Mrs ", False),
        ("with ", False),
        ("Mary, ", False),
        ("Mary O'", False),
    ],
)
def test_follows_given_name_requires_an_adjacent_title_case_word(prefix, expected):
    assert names.follows_given_name(f"{prefix}Vale left.", len(prefix)) == expected
