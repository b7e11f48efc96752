import doctest
import json

import pytest
import typer
from typer.testing import CliRunner

from faithsum.cli.fit_conv import fit_conv
from faithsum.cli.score import score_file as score_command
from faithsum.errors import FaithsumError
from faithsum.models.nli import cache
from faithsum.models.nli.records import NLIPrediction
from faithsum.scoring import api
from faithsum.scoring.api import MAX_SUMMARY_CHARS, Totals, score, score_rows
from faithsum.scoring.plan import build_scoring_plan
from faithsum.scoring.scorer import ROUGE_KEYS, SUMMAC_KEYS
from faithsum.scoring.settings import ScoreSettings, parse_settings
from faithsum.scoring.summac.metric import SelectedSentences, aggregate_predictions

DOCUMENT = "Ann won the race. Bob fell. The crowd went home."
SUMMARY = "Ann won. Bob fell over."


@pytest.fixture
def run_command(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "user_cache_path", lambda name: tmp_path / "cache")

    def invoke_command(command, rows, *options):
        (tmp_path / "in.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        app = typer.Typer()
        app.command()(command)
        return CliRunner().invoke(app, [str(tmp_path / "in.jsonl"), *map(str, options)], catch_exceptions=False)

    return invoke_command


def test_module_doctest_passes():
    assert doctest.testmod(api) == (0, 1)


@pytest.mark.parametrize(
    ("options", "contradiction_sum"),
    [
        ({}, 0.5 * (1 - 0.9) + 0.2 * (1 - 0.5)),
        ({"discount_contradiction": False}, 0.5 + 0.2),
        ({"sentence_splitter": "nltk"}, 0.5 + 0.2),
        ({"backend": "summac", "discount_contradiction": True}, 0.5 + 0.2),
    ],
)
def test_zs_is_mean_of_maximum_entailment_minus_contradiction(options, contradiction_sum):
    matrix = [(0.9, 0.0), (0.1, 0.2), (0.3, 0.5), (0.5, 0.1), (0.0, 0.1), (0.2, 0.0)]
    predictions = [NLIPrediction(entailment, contradiction, 0, False) for entailment, contradiction in matrix]
    settings = ScoreSettings(**options).resolve_backend_settings()
    result = aggregate_predictions(SelectedSentences(["a", "b", "c"], ["x", "y"], ()), predictions, None, settings)
    assert result.zs_entailment == pytest.approx((0.9 + 0.5) / 2)
    assert result.zs == pytest.approx((0.9 + 0.5 - contradiction_sum) / 2)


def test_signature_depends_on_contradiction_discount(tiny_settings):
    other_settings = tiny_settings.model_copy(update={"discount_contradiction": False})
    assert build_scoring_plan(tiny_settings).signature != build_scoring_plan(other_settings).signature


def test_score_rows_keeps_other_metric_with_its_signature():
    row = {"summary": SUMMARY, "reference": SUMMARY, "rouge1": 3.0, "summac_zs": 0.5, "signature": "faithsum:1|nli:a"}
    totals = Totals()
    (first_row,) = score_rows([row | {"rouge_signature": "faithsum:1|rouge:a"}], totals)
    (second_row,) = score_rows([first_row], Totals())
    expected_scores = dict.fromkeys(ROUGE_KEYS, 100) | {"signature": totals.signature}
    assert first_row == second_row == row | expected_scores | {"summac_signature": "faithsum:1|nli:a"}


def test_score_is_independent_of_batch(tiny_settings):
    summaries, documents = ["", SUMMARY, "Rain."], [DOCUMENT, DOCUMENT, "It rained. It stopped."]
    batch_rows = score(summaries, documents=documents, settings=tiny_settings).rows
    for summary, document, row in zip(summaries, documents, batch_rows, strict=True):
        assert score([summary], documents=[document], settings=tiny_settings).means == pytest.approx(row, abs=1e-5)


def test_default_settings_score_every_sentence_pair(tiny_settings, classified_pairs):
    document, summary = (" ".join(f"Go {index}!" for index in range(sentence_count)) for sentence_count in (101, 11))
    assert score([summary], documents=[document], settings=tiny_settings).counts == {}
    assert len(classified_pairs) == 101 * 11


@pytest.mark.parametrize(
    ("limit", "note", "expected_pair_count"),
    [
        ({"min_sentence_chars": 11}, "short_sentences_dropped", 2),
        ({"max_document_sentences": 2}, "document_cut", 4),
        ({"max_conv_sentences": 1}, "summary_cut_for_conv", 6),
        ({"max_pair_tokens": 16}, "long_pairs_cut", 6),
    ],
)
def test_limit_is_applied_counted_and_in_signature(tiny_settings, classified_pairs, limit, note, expected_pair_count):
    limited_scores = score([SUMMARY], documents=[DOCUMENT], settings=tiny_settings.model_copy(update=limit))
    assert (limited_scores.counts, len(classified_pairs)) == ({note: 1}, expected_pair_count)
    unlimited_scores = score([SUMMARY], documents=[DOCUMENT], settings=tiny_settings)
    assert limited_scores.means != unlimited_scores.means
    with pytest.raises(FaithsumError, match="different signatures"):
        limited_scores.compare(unlimited_scores)


def test_empty_and_overlong_texts_are_scored_and_counted(tiny_settings):
    scores = score(["", "Yes.", "Yes."], ["Yes.", " ", "Yes."], [DOCUMENT, "", "word " * 3000], tiny_settings)
    notes = ("empty_summary", "empty_reference", "empty_document", "long_pairs_windowed")
    assert scores.counts == dict.fromkeys(notes, 1)
    assert [row["summac_zs"] == row["rouge1"] == 0 for row in scores.rows] == [True, True, False]
    assert {comparison.p_value for comparison in scores.compare(scores).values()} == {1.0}


def test_conv_score_is_none_without_layer(tiny_nli_model, caplog):
    scores = score([SUMMARY], documents=[DOCUMENT], settings=ScoreSettings(nli_model=tiny_nli_model))
    assert scores.means["summac_conv"] is None
    assert "faithsum fit-conv" in caplog.text


def test_signature_depends_on_weights_and_not_on_directory(save_tiny_nli_model, tmp_path):
    signature, copy_signature, other_signature = (
        build_scoring_plan(ScoreSettings(nli_model=save_tiny_nli_model(tmp_path / name, seed=seed))).signature
        for name, seed in (("a", 0), ("b", 0), ("c", 1))
    )
    assert signature == copy_signature != other_signature


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a"],), "nothing to score"),
        (([], []), "no summaries"),
        (("ab", "cd"), "must be a list of strings, got one string"),
        ((["a"], ["b", "c"]), "1 summaries and 2 references"),
        ((["a", "a"], ["b", "b" * (MAX_SUMMARY_CHARS + 1)]), "The reference at index 1 has"),
        ((["a" * (MAX_SUMMARY_CHARS + 1)], ["b"]), "The summary at index 0 has"),
        ((["a"], ["b"], None, ScoreSettings(metrics=("summac",))), "summac needs a document"),
    ],
)
def test_score_rejects_invalid_input(arguments, message):
    with pytest.raises(FaithsumError, match=message):
        score(*arguments)


@pytest.mark.parametrize(("assignment", "message"), [("metrics=bleu", "'rouge' or 'summac'"), ("x=1", "Choose from")])
def test_invalid_setting_error_lists_choices(assignment, message):
    with pytest.raises(FaithsumError, match=message):
        parse_settings([assignment])


def test_score_command_writes_rows_and_prints_means(run_command, tiny_settings, tmp_path, classified_pairs):
    rows = [
        {"id": row_id, "summary": text, "reference": SUMMARY, "document": DOCUMENT}
        for row_id, text in (("b", SUMMARY), ("a", "Rain."))
    ]
    options = ["--nli-model", tiny_settings.nli_model, "--conv-weights", tiny_settings.conv_weights, "--json"]
    means = json.loads(run_command(score_command, rows, *options, "--output", tmp_path / "out.jsonl").stdout)
    output_rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [(row["id"], row["rouge1"]) for row in output_rows] == [("b", 100), ("a", 0)]
    assert {row["signature"] for row in output_rows} == {means["signature"]}
    for key in ROUGE_KEYS + SUMMAC_KEYS:
        assert means[key] == pytest.approx((output_rows[0][key] + output_rows[1][key]) / 2)
    assert json.loads(run_command(score_command, rows, *options).stdout) == means
    assert len(classified_pairs) == 9


def test_fitted_layer_yields_conv_score_and_is_in_signature(run_command, tiny_nli_model, tmp_path):
    rows = [{"document": f"He got {index} of 99 a day. Sun."} for index in range(24)]
    result = run_command(fit_conv, rows, "--nli-model", tiny_nli_model, "--output", tmp_path / "layer.json")
    assert "Fitted on 18 articles. On 6 held-out articles" in result.stdout
    settings = ScoreSettings(nli_model=tiny_nli_model, conv_weights=str(tmp_path / "layer.json"))
    scores = score([SUMMARY], documents=[DOCUMENT], settings=settings)
    assert 0 < scores.means["summac_conv"] < 1
    assert "conv:fitted@" in scores.signature
