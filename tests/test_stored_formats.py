"""Files that commit 46bfe6f stored open unchanged. The expected values are what that commit wrote or generated."""

import shutil
from dataclasses import asdict
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from ruamel.yaml import YAML

import faithsum
from faithsum.annotation.records import Annotation, HeadlineExample, Mention, Name
from faithsum.checking.records import Check, Finding
from faithsum.corpus.records import Example, Summary
from faithsum.decoding.ftsum import open_headline_worker
from faithsum.models.nli.predictor import NLIPredictor
from faithsum.models.nli.records import NLIPrediction
from faithsum.preprocessing.records import MappedPair, ProbeItem, Swap
from faithsum.reporting.labels import label_key, read_labels
from faithsum.scoring.records import Preferences, Score
from faithsum.storage.artifacts import read_records, write_records
from faithsum.text.sentences import Span
from faithsum.workspace.parameters import load_parameters

FIXTURE_DIRECTORY = Path(__file__).with_name("format_1")
DOCUMENT = "Zoë Holt met Tom. She left."
MENTION = Mention(0, 2, 1, "PROPER", "FEMALE", "SINGULAR", "ANIMATE")
SWAPS = (Swap("name", "Tom left.", Span(0, 3), Span(13, 16)), Swap("pronoun", "He left.", None, None))
RECORDS = {
    "example": Example("e1", DOCUMENT, "Zoë left."),
    "annotation": Annotation(
        "e1", (0, 4, 9), (3, 8, 12), (3,), (Name(0, 2, "PERSON"),), ((MENTION,),), True, True, "timeout"
    ),
    "mapped_pair": MappedPair(
        "e1", (0, 5, 2), (0, 6, 2), (1,), (2,), (3,), (4,), (5,), (6,), (7,), (0, 2, 1, 1), (0, 8, 2), (9,)
    ),
    "probe_item": ProbeItem("e1", DOCUMENT, "Zoë left.", SWAPS, None),
    "headline_example": HeadlineExample("e1", "zoë holt met tom .", "holt meets tom", ("zoë holt met tom",), "timeout"),
    "summary": Summary("e1", "Tom left.", True),
    "score": Score("e1", "dual-0", 50.0, 12.5, 37.5, 43.75, -0.25, 0.125, None),
    "preferences": Preferences("e1", "dual-0", ("name", "pronoun"), (1.5, -0.5)),
    "check": Check("e1", "dual-0", 0.75, (Finding(0, 3, "Tom", "wrong_entity", "She left.", 18, 27, "Zoë"),)),
}
HEADLINES = {
    "on monday ann sold many boats .": "ann sold boats",
    "on monday ann won many cups .": "ann won cups",
    "on monday tom sold many boats .": "tom sold boats",
    "on monday tom won many cups .": "tom won cups",
}


def select_stored_keys(values, stored_values):
    """Return `values` without the keys, at any depth, that `stored_values` lacks."""
    if not isinstance(stored_values, dict):
        return values
    return {key: select_stored_keys(values[key], stored_value) for key, stored_value in stored_values.items()}


@pytest.mark.parametrize("name", RECORDS)
def test_stored_records_are_read_unchanged(name):
    expected = RECORDS[name]
    assert list(read_records(FIXTURE_DIRECTORY / "records" / name, type(expected))) == [expected]


@pytest.mark.parametrize("name", RECORDS)
def test_written_records_keep_stored_columns(name, tmp_path):
    write_records(tmp_path, type(RECORDS[name]), [RECORDS[name]])
    actual = pq.read_table(tmp_path / "part-000000.parquet")
    expected = pq.read_table(FIXTURE_DIRECTORY / "records" / name / "part-000000.parquet")
    assert actual.select(expected.column_names).equals(expected, check_metadata=True)


@pytest.mark.parametrize("variant", ["s2s_att", "ftsum_c", "ftsum_g", "ftsum_copy"])
def test_stored_ftsum_model_generates_same_headlines(variant):
    examples = [HeadlineExample("e1", sentence, "", (sentence_fact,)) for sentence, sentence_fact in HEADLINES.items()]
    with open_headline_worker(FIXTURE_DIRECTORY / "models" / variant) as generate_headlines:
        assert [record.summary for record in generate_headlines(examples)] == list(HEADLINES.values())


def test_stored_seq2seq_model_generates_same_summaries():
    documents = ["On Monday Ann sold many boats.", "In June Tom won two cups."]
    summaries = faithsum.summarize(documents, FIXTURE_DIRECTORY / "models" / "bart", precision="fp32", guard=False)
    assert summaries == ["Ann sold boats.", "Tom won cups."]


def test_stored_nli_cache_returns_same_predictions(tmp_path):
    cache_path = shutil.copyfile(FIXTURE_DIRECTORY / "nli" / "cache.sqlite", tmp_path / "cache.sqlite")
    # The model has no weights, so a cache miss raises an error.
    predictor = NLIPredictor(str(FIXTURE_DIRECTORY / "nli" / "model"), "fp32", cache=cache_path)
    predictions = predictor.classify_pairs([(DOCUMENT, "Zoë left."), (DOCUMENT, "Tom left.")])
    assert predictions == [NLIPrediction(0.75, 0.0625, 0.1875, False), NLIPrediction(0.125, 0.5, 0.375, True)]


def test_stored_error_counts_match_their_summary():
    (label,) = read_labels(FIXTURE_DIRECTORY / "labels", False)
    columns = "intrinsic extrinsic modifier event event_time location negation number misspelling broken_sentence"
    assert asdict(label) == {
        "corpus": "xsum",
        "key": label_key(DOCUMENT, "Tom left."),
        "reviewer": "model:synthetic",
        "counts": {column: count for count, column in enumerate(columns.split(), 1)},
    }


def test_stored_verdict_matches_its_headline():
    (label,) = read_labels(FIXTURE_DIRECTORY / "labels", True)
    assert asdict(label) == {
        "corpus": "gigaword",
        "key": label_key(DOCUMENT, "tom left"),
        "reviewer": "model:synthetic",
        "counts": {"faithful": 0, "fake": 1, "unclear": 0},
    }


def test_stored_parameters_keep_their_values():
    path = FIXTURE_DIRECTORY / "params.yaml"
    expected = YAML(typ="safe").load(path)
    assert select_stored_keys(load_parameters(path).model_dump(mode="json"), expected) == expected
