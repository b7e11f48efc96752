"""The documented names. Parameters and fields may be added, but not removed."""

import dataclasses
import inspect
from pkgutil import resolve_name

import pytest
import typer

import faithsum
from faithsum.cli import app

PARAMETERS = {
    "faithsum:check": "documents summaries checker",
    "faithsum:facts": "documents drop_bare_said",
    "faithsum:init": "folder preset data headline_data document_column summary_column",
    "faithsum:score": "summaries references documents settings cache",
    "faithsum:summarize": "documents model precision guard",
    "faithsum:summarize_guarded": "documents model precision settings",
    "faithsum.checking.api:check": "documents summaries checker",
    "faithsum.checking.api:check_rows": "rows notes checker",
    "faithsum.checking.api:Checker": "settings models",
    "faithsum.checking.api:Checker.check": "self document summaries",
    "faithsum.checking.api:Checker.check_documents": "self documents summaries",
    "faithsum.checking.api:Checker.analyze_summaries": "self document summaries",
    "faithsum.guard.corrector:Corrector.correct_summary": "self document summary candidates",
    "faithsum.checking.fitting.__main__:main": "labels cache output everything summac nli_model",
    "faithsum.corpus.rows:read_rows": "path required optional columns",
    "faithsum.reporting.labels:label_key": "document summary",
    "faithsum.scoring.api:score": "summaries references documents settings cache",
    "faithsum.scoring.api:score_rows": "rows totals settings cache",
    "faithsum.scoring.api:Scores.compare": "self baseline seed",
    "faithsum.scoring.significance:compare": "system baseline seed",
    "faithsum.scoring.significance:holm": "p_values",
    "faithsum.scoring.significance:mean_interval": "values seed",
}
FIELDS = {
    "faithsum.checking.api:Result": "entity_risk findings note",
    "faithsum.checking.records:Finding": "start end text kind evidence evidence_start evidence_end suggestion",
    "faithsum.checking.settings:CheckSettings": (
        "enabled nli_model ner_model precision evidence_words max_rivals min_gain"
    ),
    "faithsum.guard.settings:GuardSettings": (
        "nli_model ner_model precision evidence_words max_doubt retries copy_bonus quoting_cost"
    ),
    "faithsum.scoring.api:Scores": "rows means signature counts",
    "faithsum.scoring.settings:ScoreSettings": (
        "metrics rouge_tokenizer sentence_splitter nli_model precision conv_weights min_sentence_chars "
        "max_document_sentences max_conv_sentences max_pair_tokens backend summac_python"
    ),
    "faithsum.scoring.significance:Comparison": "difference low high p_value",
    "faithsum.scoring.significance:Estimate": "mean low high std",
}
OPTIONS = {
    "init": "--preset --data --headline-data --document-column --summary-column",
    "summarize": (
        "--model --output --guard --no-guard --nli-model --ner-model --quoting-cost --precision "
        "--document-column --summary-column"
    ),
    "score": (
        "--metrics --nli-model --conv-weights --output --json --set -S --cache --no-cache --summary-column "
        "--reference-column --document-column"
    ),
    "check": "--output --nli-model --ner-model --document-column --summary-column",
    "facts": "--output --drop-bare-said --no-drop-bare-said --document-column",
    "fit-conv": "--output --nli-model --articles --seed --document-column --summary-column",
}


def get_field_names(record_type):
    if dataclasses.is_dataclass(record_type):
        return [field.name for field in dataclasses.fields(record_type)]
    return list(record_type.model_fields)


def test_package_exports_released_names():
    released = {"FaithsumError", "check", "facts", "init", "score", "summarize", "summarize_guarded"}
    assert released <= set(faithsum.__all__)
    assert all(callable(getattr(faithsum, name)) for name in released)


@pytest.mark.parametrize(("name", "expected"), PARAMETERS.items())
def test_function_keeps_its_parameters_in_order(name, expected):
    parameters = list(inspect.signature(resolve_name(name)).parameters.values())
    released_count = len(expected.split())
    assert [parameter.name for parameter in parameters[:released_count]] == expected.split()
    assert all(parameter.default is not parameter.empty for parameter in parameters[released_count:])


@pytest.mark.parametrize(("name", "expected"), FIELDS.items())
def test_record_keeps_its_fields(name, expected):
    assert set(expected.split()) <= set(get_field_names(resolve_name(name)))


def test_guarded_summary_keeps_its_fields():
    (result_type,) = inspect.signature(faithsum.summarize_guarded).return_annotation.__args__
    assert {"summary", "unguarded", "findings", "unsupported", "note"} <= set(get_field_names(result_type))


@pytest.mark.parametrize(("command", "expected"), OPTIONS.items())
def test_command_keeps_its_options(command, expected):
    parameters = typer.main.get_command(app).commands[command].params
    options = {option for parameter in parameters for option in (*parameter.opts, *parameter.secondary_opts)}
    assert set(expected.split()) <= options
