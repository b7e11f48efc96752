"""The default models on synthetic articles."""

import json

import pytest
import typer
from typer.testing import CliRunner

from faithsum.checking.api import Checker, check
from faithsum.cli.check import check_file as command
from faithsum.runtime.hardware import resolve_precision

pytestmark = pytest.mark.slow

FLOODS = (
    "Since the floods reached Varonia in March, 48,000 people have been displaced, the Delta Relief "
    "Network said Tuesday. That is far above an earlier estimate by the Red Cross of at least 30,000 "
    "homeless. Roads in the south remain closed."
)
BABY = (
    "Life with a six-month-old baby has left presenter Maren Holloway short of rest, and she will try "
    "anything to help her little girl Tilda doze off. On Monday's show the mother-of-one discussed a "
    "Canadian father's trick for getting his baby to sleep. It involves a tissue."
)
MATCH = (
    "Ines Brandt beat Carla Okafor in the final in Lisbon on Sunday. Brandt, 24, won a prize of "
    "£1.2 million. Her coach, Tomas Lindqvist, said she would fly to Madrid on Friday. Okafor injured her "
    "wrist in the second set. Referee Paul Denning was taken to hospital with heatstroke. "
    "He was released that evening."
)

# The document, a wrong summary, its correct form, and the finding's text, kind and suggestion.
ERRORS = {
    "entity for entity": (
        FLOODS,
        "Red Cross: More than 48,000 people have been displaced in Varonia.",
        "Delta Relief Network: More than 48,000 people have been displaced in Varonia.",
        ("Red Cross", "wrong_entity", "Delta Relief Network"),
    ),
    "his for her": (
        BABY,
        "The mother-of-one discussed tricks for getting his six-month-old daughter to sleep.",
        "The mother-of-one discussed tricks for getting her six-month-old daughter to sleep.",
        ("his", "wrong_pronoun", "her"),
    ),
    "his for her, after a name": (
        BABY,
        "Maren Holloway will try anything to help his little girl doze off.",
        "Maren Holloway will try anything to help her little girl doze off.",
        ("his", "wrong_pronoun", "her"),
    ),
    "subject": (
        MATCH,
        "Ines Brandt injured her wrist in the second set.",
        "Carla Okafor injured her wrist in the second set.",
        ("Ines Brandt", "wrong_entity", "Okafor"),
    ),
    "place": (
        MATCH,
        "Brandt won the final in Madrid.",
        "Brandt won the final in Lisbon.",
        ("Madrid", "wrong_place", "Lisbon"),
    ),
    "day": (
        MATCH,
        "Brandt beat Okafor in the final on Friday.",
        "Brandt beat Okafor in the final on Sunday.",
        ("Friday", "wrong_time", "Sunday"),
    ),
    "number": (
        MATCH,
        "Brandt won a prize of £2.1 million.",
        "Brandt won a prize of £1.2m.",
        ("2.1 million", "wrong_number", "1.2 million"),
    ),
    "antecedent": (
        MATCH,
        "Tomas Lindqvist said Brandt would fly to Madrid. He was released that evening.",
        "Paul Denning was taken to hospital. He was released that evening.",
        ("He", "wrong_pronoun", "Paul Denning"),
    ),
}


@pytest.fixture(scope="module")
def checker():
    return Checker()


@pytest.mark.parametrize("convert_case", [str, str.lower], ids=["cased", "lower"])
@pytest.mark.parametrize("name", ERRORS)
def test_checker_flags_error_and_passes_correction(checker, name, convert_case):
    document, wrong_summary, correct_summary, (text, kind, suggestion) = ERRORS[name]
    flagged, passed = checker.check(document, [convert_case(wrong_summary), convert_case(correct_summary)])
    assert [(finding.text, finding.kind, finding.suggestion) for finding in flagged.findings] == [
        (convert_case(text), kind, suggestion)
    ]
    assert passed.findings == ()
    assert passed.entity_risk < min(0.5, flagged.entity_risk)


def test_evidence_is_retrieved_beyond_model_window(checker):
    document = "The council met again to talk about bins and parking. " * 10_000 + FLOODS
    (finding,) = check([document], [ERRORS["entity for entity"][1]], checker)[0].findings
    assert finding.suggestion == "Delta Relief Network"
    assert document[finding.evidence_start : finding.evidence_end].startswith("Since the floods")


def test_result_is_independent_of_batch(checker):
    summaries = [summary for document, *pair, _ in ERRORS.values() if document == MATCH for summary in pair]
    checker.check(BABY, [])
    batched_results = checker.check(MATCH, summaries)
    checker.check(BABY, [])
    (single_result,) = checker.check(MATCH, summaries[:1])
    assert single_result.findings == batched_results[0].findings
    tolerance = 2e-4 if resolve_precision("auto") == "fp32" else 0.02
    assert single_result.entity_risk == pytest.approx(batched_results[0].entity_risk, abs=tolerance)


def test_command_writes_documented_columns(tmp_path):
    rows = [{"id": "a", "document": FLOODS, "summary": ERRORS["entity for entity"][1]}]
    (tmp_path / "in.jsonl").write_text(json.dumps(rows[0]))
    app = typer.Typer()
    app.command()(command)
    result = CliRunner().invoke(app, [str(tmp_path / "in.jsonl"), "--output", str(tmp_path / "out.jsonl")])
    assert result.exit_code == 0, result.output
    row = json.loads((tmp_path / "out.jsonl").read_text())
    assert row["id"] == "a" and 0.5 < row["entity_risk"] <= 1
    assert {"start", "end", "text", "kind", "evidence", "suggestion"} <= row["findings"][0].keys()
