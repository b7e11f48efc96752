import pytest

from faithsum.text.pronouns import swap_pronoun_gender


@pytest.mark.parametrize(
    ("pronoun", "expected"),
    [
        ("he", "she"),
        ("she", "he"),
        ("him", "her"),
        ("his", "her"),
        ("hers", "his"),
        ("himself", "herself"),
        ("herself", "himself"),
    ],
)
def test_swap_changes_gender_and_preserves_only_title_case(pronoun, expected):
    assert swap_pronoun_gender(pronoun) == swap_pronoun_gender(pronoun.upper()) == expected
    assert swap_pronoun_gender(pronoun.title()) == expected.title()


@pytest.mark.parametrize("word", ["her", "they", ""])
def test_swap_rejects_ambiguous_and_ungendered_words(word):
    with pytest.raises(KeyError):
        swap_pronoun_gender(word)
