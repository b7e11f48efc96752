import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum.reporting.surface import SurfaceAnalyzer, count_broken_sentences, split_words
from faithsum.text.sentences import split_sentences

ARTICLE = "The mayor of Port Alder, Tom Okafor, objected. Okafor met Éva Lind on the quay."


@pytest.mark.parametrize(
    ("summary", "reference", "expected_count"),
    [
        ("He met the. She left with . They agreed.", "Done.", 2),
        ("They moved in. He chose plan A. She said “no.”", "Done.", 0),
        ("The mayor objected because his", "Done .", 1),
        ("mayor objects to plan", "port closed", 0),
        ("mayor objects to", "port closed", 1),
        ("toll rises to ##", "port closed", 0),
        ("", "Done.", 0),
    ],
)
def test_broken_sentence_count_matches_examples(summary, reference, expected_count):
    assert count_broken_sentences(summary, reference) == expected_count


@pytest.mark.parametrize("convert_case", [str, str.lower])
def test_multiword_name_counts_once_in_any_case(convert_case):
    assert (
        SurfaceAnalyzer(ARTICLE, "").count_names(convert_case("Tom Okafor met Éva Lind, Port Alder's guest. The end."))
        == 3
    )


def test_copy_rates_match_computed_examples():
    measures = SurfaceAnalyzer(ARTICLE, "").measure_summary("Okafor met the mayor , briefly")
    assert measures["words"] == 5
    assert [measures[f"copied_{size}grams"] for size in (1, 2, 3)] == [4 / 5, 2 / 4, 0]
    assert "copied_3grams" not in SurfaceAnalyzer(ARTICLE, "").measure_summary("Okafor met")
    assert "names" not in SurfaceAnalyzer(ARTICLE.lower(), "").measure_summary("okafor met")


@given(st.lists(st.text("abÉ#1", min_size=1), min_size=3), st.data())
def test_extract_has_copy_rate_1(words, data):
    start = data.draw(st.integers(0, len(words) - 3))
    assert SurfaceAnalyzer(" ".join(words), "").measure_summary(" ".join(words[start:]))["copied_3grams"] == 1


@given(st.text() | st.text("aZ_#1É²’—. \n\x1c\xa0🌊"))
def test_split_words_agrees_with_the_regular_expression(text):
    assert [word.decode() for word in split_words(text)] == re.findall(r"[\w#]+", text)


@given(st.lists(st.tuples(st.sampled_from(["the", "of", "They", "sofa"]), st.sampled_from([" ", ". ", " . ", "\n"]))))
def test_broken_sentences_agrees_with_splitting_every_summary(words):
    summary = "".join(word + separator for word, separator in words)
    last_words = [re.findall(r"\w+", sentence)[-1:] for sentence in split_sentences(summary)]
    assert count_broken_sentences(summary, "no full stop") == last_words.count(["the"]) + last_words.count(["of"])
