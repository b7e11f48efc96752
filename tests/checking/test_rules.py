"""The checker's rules, with stub models."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from word_models import TENNIS_ARTICLE, list_findings

from faithsum.checking.api import Checker
from faithsum.checking.settings import CheckSettings
from faithsum.text.quantities import find_quantities
from faithsum.text.words import find_sentences, find_words


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("Nadia Ruiz cheered.", ("Nadia Ruiz", "extrinsic_entity", None)),
        ("Fans cheered in Oslo.", ("Oslo", "extrinsic_entity", None)),
        ("Fans cheered for Quillon.", ("Quillon", "extrinsic_entity", None)),
        ("Carla Okafur lost.", ("Carla Okafur", "misspelling", "Carla Okafor")),
        ("Nadia Okafor lost.", ("Nadia Okafor", "wrong_entity", "Carla Okafor")),
        ("Tomas Okafor lost.", ("Tomas Okafor", "wrong_entity", "Carla Okafor")),
        ("Okafor won £1,240,000.", ("Okafor", "wrong_entity", "Brandt")),
        ("Brandt beat Okafor in Madrid.", ("Madrid", "wrong_place", "Lisbon")),
        ("Brandt won £1.4m.", ("1.4m", "wrong_number", "1,240,000")),
        ("On Monday Brandt beat Okafor.", ("Monday", "wrong_time", "Sunday")),
        ("Brandt retired in 2019.", ("2019", "wrong_time", None)),
        ("Brandt thanked his coach.", ("his", "wrong_pronoun", "her")),
        ("The woman lost his way.", ("his", "wrong_pronoun", "her")),
        ("She lost the match.", ("She", "wrong_pronoun", None)),
    ],
)
def test_rules_detect_each_error_type(checker, summary, expected):
    assert list_findings(checker, summary) == [expected]


def test_swapped_names_give_one_finding(checker):
    assert [kind for _, kind, _ in list_findings(checker, "Okafor beat Brandt in Lisbon.")] == ["wrong_entity"]


@pytest.mark.parametrize(
    "summary",
    [
        "Brandt beat Okafor in Lisbon.",
        "brandt won # 1.2 million .",
        "brandt won more than £1. 2m .",
        "Chris Vale travelled with 21 fans.",
        "A man from the WTU travelled.",
        "Britain sent Zoe Lindqvist.",
        "Zoe Lindqvist's racket broke. She was upset.",
        "In her last match, Brandt was calm.",
        'Fans shouted: "She is the best."',
        "A dentist lost his way.",
        "Fans Cheer As Rain Stops",
    ],
)
def test_equivalent_forms_give_no_finding(checker, summary):
    assert list_findings(checker, summary) == []


def test_rules_support_lower_cased_article(checker):
    assert list_findings(checker, "okafor won £1,240,000 .", TENNIS_ARTICLE.lower()) == [
        ("okafor", "wrong_entity", "brandt")
    ]


@pytest.mark.parametrize(
    ("text", "value", "matching_value", "other_value"),
    [
        ("1.2 million", 1.2e6, 1_240_000, 1_300_000),
        ("£1. 8m", 1.8e6, 1.8e6, 8e6),
        ("310, 000", 310_000, 310_000, 310),
        ("twenty-one", 21, 21, 20),
        ("21st", 21, 21, 22),
        ("more than 300", 300, 310, 290),
        ("nearly 300", 300, 290, 310),
    ],
)
def test_quantity_has_value_and_tolerance(text, value, matching_value, other_value):
    (quantity,) = find_quantities(find_words(text))
    assert quantity.value == value
    assert quantity.is_consistent_with([matching_value]) and not quantity.is_consistent_with([other_value])


TOKENS = [
    *TENNIS_ARTICLE.split(),
    "he",
    "She",
    "UNK",
    "\n",
    "😀",
    "'s",
    "``",
    ":",
    "May",
    "İ",
    "ß",
    "٣",
    "²",
    "#",
    "é",
]
TEXTS = st.lists(st.sampled_from(TOKENS), max_size=40).map(" ".join) | st.text(max_size=60)


@given(TEXTS, TEXTS)
def test_finding_ranges_match_text_and_evidence(checker, document, summary):
    (result,) = checker.check(document, [summary])
    assert 0 <= result.entity_risk <= 1
    previous_end = 0
    for finding in result.findings:
        assert previous_end <= finding.start < finding.end and summary[finding.start : finding.end] == finding.text
        assert finding.evidence == (document[finding.evidence_start : finding.evidence_end] if finding.evidence else "")
        previous_end = finding.end


@given(TEXTS)
def test_sentence_splitting_preserves_words(text):
    actual = "".join(word.text for sentence in find_sentences(text) for word in sentence.words)
    expected = "".join(word.text for word in find_words(text))
    assert list(filter(str.isalpha, actual)) == list(filter(str.isalpha, expected))


@pytest.mark.parametrize(
    ("document", "is_supported"),
    [
        ("Brandt won, according to the Sun.", False),
        ("Brandt won, said Sun Li.", False),
        ("Brandt won in Sun City.", False),
        ("Brandt won on Sun.", True),
        ("Brandt won (Sun 4 May).", True),
    ],
)
def test_abbreviated_weekday_counts_only_in_a_date(checker, document, is_supported):
    expected = [] if is_supported else [("Sunday", "wrong_time", None)]
    assert list_findings(checker, "Brandt won on Sunday.", document) == expected


def test_relative_may_have_the_surname_of_another_person(checker):
    document = "Ines Vale owns a shop. Her brother Tomas sold the boat."
    assert list_findings(checker, "Tomas Vale sold the boat.", document) == []


def test_zero_max_rivals_disables_substitutions(models):
    assert list_findings(Checker(CheckSettings(max_rivals=0), models), "Okafor won £1,240,000.") == []
