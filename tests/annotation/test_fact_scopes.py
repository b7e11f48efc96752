import pytest
from formatted_texts import SENTENCE_LISTS, format_sentences
from hypothesis import given, settings
from hypothesis import strategies as st

from faithsum.annotation.facts import extract_facts, tokenize_sentences
from faithsum.annotation.settings import FactSettings

EXPECTED_FACTS = {
    "The bank did not raise rates or cut fees.": ["bank did not raise rates or cut fees"],
    "The bank did not raise rates, nor did it cut fees.": ["bank did not raise rates nor did it cut fees"],
    "Neither the mayor nor the clerk signed the lease.": ["Neither mayor nor clerk signed lease"],
    "No inspector visited the site or tested the water.": ["No inspector visited site or tested water"],
    "The bus does not run on Sundays.": ["bus does not run on Sundays"],
    "The mayor did not attend, but the clerk signed the lease.": ["mayor did not attend", "clerk signed lease"],
    "Holm declined to comment on the case.": ["Holm declined to comment on case"],
    "Holm denied stealing a car.": ["Holm denied stealing car"],
    "Holm was acquitted of killing his neighbour.": ["Holm was acquitted of killing his neighbour"],
    "Holm took the money, prosecutors allege.": ["Holm took money prosecutors allege"],
    "Police prevented the crowd from entering the stadium.": ["Police prevented crowd from entering stadium"],
    "The minister rejected claims that she misled parliament.": ["minister rejected claims that she misled parliament"],
    "Officials did not say that the plant leaked gas.": ["Officials did not say that plant leaked gas"],
    "Officials said the plant may close its gates and cut 300 jobs.": [
        "Officials said",
        "plant may close its gates and cut 300 jobs",
    ],
    "Ana Holm, who refused to sign the deal, left the firm.": [
        "Ana Holm left firm",
        "Ana Holm who refused to sign deal",
    ],
    "The union strikes unless the firm raises wages.": ["union strikes unless firm raises wages"],
    "Had the board approved the deal, the firm would have hired staff.": [
        "Had board approved deal firm would have hired staff"
    ],
    "Tenants keep the flat as long as they pay the rent.": ["Tenants keep flat as long as they pay rent"],
    "The keeper nearly saved the penalty.": ["keeper nearly saved penalty"],
    "Did Holm take the money?": ["Did Holm take money ?"],
    "The firm hired 20 workers, the owner said.": ["firm hired 20 workers", "owner said"],
}


@pytest.fixture(scope="module")
def facts_by_sentence(corenlp):
    return dict(zip(EXPECTED_FACTS, extract_facts(corenlp, FactSettings(), list(EXPECTED_FACTS)), strict=True))


@pytest.mark.parametrize(("sentence", "expected"), EXPECTED_FACTS.items())
def test_facts_assert_only_what_sentence_asserts(facts_by_sentence, sentence, expected):
    assert facts_by_sentence[sentence] == (expected, None)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(SENTENCE_LISTS, st.data())
def test_facts_are_independent_of_wrapping_and_list_markers(corenlp, sentences, data):
    texts = [" ".join(sentences), data.draw(format_sentences(sentences))]
    expected, actual = extract_facts(corenlp, FactSettings(), texts)
    assert actual == expected and len(expected[0]) >= len(sentences)


@settings(derandomize=True)
@given(SENTENCE_LISTS, st.data())
def test_lower_cased_sentences_are_independent_of_wrapping_and_list_markers(sentences, data):
    text = data.draw(format_sentences(sentences))
    assert tokenize_sentences(text.lower()) == tokenize_sentences(" ".join(sentences).lower())


def test_tokenized_text_is_split_only_at_separate_periods():
    sentences = ["world no. # holm beat p.v. aune #-# .", "the final is on sunday ."]
    assert tokenize_sentences(" ".join(sentences)) == tokenize_sentences("\n".join(sentences)) == sentences
