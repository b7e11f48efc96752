"""Correction without a summarizer, with stub models."""

import pytest
from word_models import CountingModels

from faithsum.errors import FaithsumError
from faithsum.guard.corrector import Corrector

DOCUMENT = (
    "Ines Brandt quickly won the long final on Sunday. Carla Okafor later sold the old boat in Oslo. "
    "Mr Vale then fixed the big red door."
)
WON, SOLD = "Ines Brandt won the final.", "Carla Okafor sold the boat."


@pytest.fixture
def corrector():
    return Corrector(models=CountingModels().models)


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        (WON, WON),
        ("Carla Okafur sold the boat.", SOLD),
        ("Tomas Vale fixed the door.", "Vale fixed the door."),
        (f"{WON} Vale later sold the old boat in Oslo.", f"{WON} Carla Okafor later sold the old boat in Oslo."),
    ],
    ids=["faithful", "misspelling", "invented given name", "wrong role"],
)
def test_summary_is_corrected_from_document_alone(corrector, summary, expected):
    result = corrector.correct_summary(DOCUMENT, summary)
    assert (result.summary, result.unguarded, result.findings, result.unsupported) == (expected, summary, (), ())


def test_candidate_replaces_sentence_that_is_otherwise_reported(corrector):
    summary = "Vale gave the old harbour boat away."
    result = corrector.correct_summary(DOCUMENT, summary)
    assert (result.summary, result.unsupported) == (summary, (summary,))
    result = corrector.correct_summary(DOCUMENT, summary, [SOLD, SOLD])
    assert (result.summary, result.unguarded, result.unsupported) == (SOLD, summary, ())


@pytest.mark.parametrize(
    ("document", "summary", "note"), [("", WON, "empty_document"), (DOCUMENT, "", "empty_summary")]
)
def test_uncheckable_summary_is_unchanged_with_note(corrector, document, summary, note):
    result = corrector.correct_summary(document, summary, [SOLD])
    assert (result.summary, result.note) == (summary, note)


def test_single_string_is_rejected_as_candidates(corrector):
    with pytest.raises(FaithsumError, match="`candidates`"):
        corrector.correct_summary(DOCUMENT, WON, SOLD)
