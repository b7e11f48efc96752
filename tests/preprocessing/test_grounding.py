import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum.annotation.records import Annotation, Name
from faithsum.preprocessing.grounding import find_unsupported_words, remove_unsupported_given_names

DOCUMENT = "Mary Smith thanked Mr Reed in Paris on Wednesday ."
WORD_STARTS, WORD_ENDS = zip(*(word.span() for word in re.finditer(r"\S+", DOCUMENT)), strict=True)
ANNOTATION = Annotation(
    "a", WORD_STARTS, WORD_ENDS, (10,), (Name(0, 2, "PERSON"), Name(4, 5, "PERSON"), Name(6, 7, "LOCATION"))
)


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("Tom Reed met Mary Smith.", "Reed met Mary Smith."),
        ("Paris chef Jean-Luc Tom Reed's dog won.", "Paris chef Reed's dog won."),
        ("When Reed left Greater Paris, Sheffield Wednesday won.", None),
    ],
)
def test_grounding_removes_only_unsupported_given_names(reference, expected):
    assert remove_unsupported_given_names(DOCUMENT, reference, ANNOTATION) == (expected or reference)


def test_grounding_ignores_surnames_outside_document_prefix():
    assert remove_unsupported_given_names(DOCUMENT[:18], "Tom Reed and Ann Smith", ANNOTATION) == "Tom Reed and Smith"


@given(st.lists(st.sampled_from(["Tom", "Mary", "Reed", "Smith", "Paris", "The", "met", "Reed,"]), max_size=10))
def test_grounding_preserves_words_of_document(words):
    grounded_words = remove_unsupported_given_names(DOCUMENT, " ".join(words), ANNOTATION).split()
    assert [word for word in grounded_words if word != "Tom"] == [word for word in words if word != "Tom"]


def test_unsupported_words_are_names_and_numbers_absent_from_document():
    reference = "Envoy Anna Smith, 41, left PARIS for Rome."
    assert [span.get_text(reference) for span in find_unsupported_words(DOCUMENT, reference)] == ["Anna", "41", "Rome"]


@pytest.mark.parametrize(
    ("document", "reference", "expected"),
    [
        ("A £7m grant marked her 31st year.", "She got £7m in her 31st year.", []),
        ("The grant was £7 million, for 1200 pupils.", "It gave £7m to 1,200 pupils.", []),
        ("Twelve boats left at 6pm.", "At 6pm, 12 boats left.", []),
        ("A £7m grant marked her 31st year.", "She got £9m in her 32nd year.", ["9", "32"]),
    ],
)
def test_number_is_supported_in_any_notation(document, reference, expected):
    assert [span.get_text(reference) for span in find_unsupported_words(document, reference)] == expected
