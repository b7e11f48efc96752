"""Invariants of the text layer: wrapping, list markers, offsets and run time."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from word_models import LIST_MARKERS, format_list, wrap_lines

from faithsum.text.headline_words import split_words
from faithsum.text.layout import unwrap_text
from faithsum.text.sentences import find_plain_claims, find_plain_sentences, split_claims, split_sentences
from faithsum.text.words import find_claim_sentences, find_sentences, find_words

SENTENCES = st.lists(
    st.sampled_from(
        [
            "The council did not approve the long-delayed harbour plan.",
            "Dr. Ines Brandt joined Vale Shipping Ltd. in 2019.",
            "Ruiz et al. counted approx. 310,000 birds near pier No. 4 on Monday.",
            "“Is the pier safe?” asked Carla Okafor, who is 45.",
            "He blamed the U.S. Navy - an old rival - for the delay.",
            "Fares rose by 3.5% (about £2) last year.",
        ]
    ),
    min_size=1,
    max_size=4,
)
WIDTHS = st.integers(40, 120)
FRAGMENTS = (
    "\n|\r\n|\n\n| |  |\t|- |1. |2. |• |> |# |**|*|_|`|[1]|[a](b.c)|---|Ann: |Summary: |Brandt|won|the|a-|.|!|。|\xad"
)
MARKED_TEXTS = st.lists(st.sampled_from([*FRAGMENTS.split("|"), "|"]), max_size=30).map("".join) | st.text()


@given(st.lists(SENTENCES, min_size=1, max_size=3), WIDTHS, st.sampled_from(["\n", "\r\n", " \n"]))
def test_sentences_are_independent_of_wrapping(paragraphs, width, newline):
    text = "\n\n".join(map(" ".join, paragraphs))
    wrapped_text = wrap_lines(text, width).replace("\n", newline)
    assert split_sentences(wrapped_text) == split_claims(wrapped_text) == split_sentences(text)
    assert unwrap_text(wrapped_text).split() == text.split()


@given(SENTENCES, st.sampled_from(LIST_MARKERS), WIDTHS)
def test_claims_are_independent_of_list_markers(items, marker, width):
    expected = [sentence for item in items for sentence in split_sentences(item)]
    assert split_claims(wrap_lines(format_list(items, marker), width)) == expected


@given(MARKED_TEXTS, st.sampled_from([find_plain_sentences, find_plain_claims]))
def test_offsets_index_the_reported_text(text, find_function):
    previous_end = 0
    for sentence in find_function(text):
        span, excerpt = sentence.span, sentence.excerpt
        assert previous_end <= span.start_char <= excerpt.offsets[0] <= excerpt.offsets[-1] < span.end_char
        assert span.get_text(text) == span.get_text(text).strip()
        assert list(excerpt.offsets) == sorted(set(excerpt.offsets))
        assert "".join(" " if text[index].isspace() else text[index] for index in excerpt.offsets) == excerpt.text
        previous_end = span.end_char


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Aims: 1. Cut fares. 2. Hire crew.", ["Aims:", "Cut fares.", "Hire crew."]),
        ("1) Cut fares. 2) Hire crew.", ["Cut fares.", "Hire crew."]),
        ("• Cut fares • Hire crew", ["Cut fares", "Hire crew"]),
        ("How many? 1. That is all.", ["How many?", "1.", "That is all."]),
    ],
)
def test_list_on_one_line_is_split_at_its_markers(text, expected):
    assert split_sentences(text) == expected


@pytest.mark.parametrize(
    ("function", "unit"),
    [
        (find_words, "#"),
        (find_words, "#."),
        (split_words, "!"),
        *((find_sentences, unit) for unit in ("[", "[1,", " ", "a\n", "A.", "- ")),
        *((find_claim_sentences, unit) for unit in ("*a ", "`a", "[a](", "Here is ", "1")),
    ],
)
def test_run_time_is_linear(function, unit):
    function("Load the *parsers*. They are cached.")
    start_time = time.process_time()
    function(f"x{unit * 20_000}1x")
    assert time.process_time() - start_time < 2
