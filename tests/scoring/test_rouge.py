import gzip
import json
import time
from dataclasses import asdict, astuple
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from faithsum.scoring.rouge import compute_rouge
from faithsum.scoring.settings import ScoreSettings
from faithsum.text.sentences import find_sentence_spans

ASCII_SETTINGS = ScoreSettings(rouge_tokenizer="ascii")
REFERENCE_SCORER = RougeScorer(["rouge1", "rouge2", "rougeL", "rougeLsum"], use_stemmer=True)

# A small vocabulary produces many ties between longest common subsequences.
WORDS = st.sampled_from(["a", "b", "the", "Cats", "cat", "running", "runs", "7", "it's", "-", "end.", "\n"])
TEXTS = st.lists(WORDS, max_size=40).map(" ".join)


def compute_expected_scores(summary, reference):
    lines = [
        "\n".join(" ".join(span.get_text(text).split()) for span in find_sentence_spans(text))
        for text in (reference, summary)
    ]
    return {name: 100 * value.fmeasure for name, value in REFERENCE_SCORER.score(*lines).items()}


def read_jsonl(path):
    with gzip.open(path) as file:
        return [json.loads(line) for line in file]


@settings(max_examples=400)
@given(TEXTS, TEXTS)
def test_rouge_equals_reference_implementation(summary, reference):
    assert asdict(compute_rouge(summary, reference)) == compute_expected_scores(summary, reference)


LINES = st.lists(st.sampled_from(["the", "cats", "cat", "ran", "7", "it's", "[1]", "Oslo"]), min_size=1, max_size=20)
SENTENCE_LINES = st.lists(LINES.map(lambda words: f"The {' '.join(words)}."), min_size=1, max_size=5).map("\n".join)


@settings(derandomize=True)
@given(SENTENCE_LINES, SENTENCE_LINES)
def test_rouge_equals_reference_implementation_on_one_sentence_per_line(summary, reference):
    expected = {name: 100 * value.fmeasure for name, value in REFERENCE_SCORER.score(reference, summary).items()}
    assert asdict(compute_rouge(summary, reference)) == expected


@pytest.mark.parametrize("suffix", [".", "\n", ". ", "!"])
def test_trailing_punctuation_takes_linear_time(suffix):
    start_seconds = time.process_time()
    assert compute_rouge("Ann won" + suffix * 40_000, "Ann won.").rougeLsum == 100
    assert time.process_time() - start_seconds < 4


@given(st.text(), st.text())
def test_ascii_tokenizer_equals_reference_implementation_on_any_text(first, second):
    summary, reference = f"{first} the café {second}", f"the caf {second}"
    assert asdict(compute_rouge(summary, reference, ASCII_SETTINGS)) == compute_expected_scores(summary, reference)


@pytest.mark.parametrize(
    "text",
    [
        "东京今天下雨。明天是晴天。",
        "きょうは雨です",
        "วันนี้ฝนตกหนัก",
        "Сегодня идёт дождь. Завтра будет ясно.",
        "आज बारिश हो रही है",
        "السماء تمطر اليوم",
        "오늘 비가 온다",
        "Où ça? À l’été.",
    ],
)
def test_identical_text_in_any_script_scores_100(text):
    assert astuple(compute_rouge(text, text)) == (100, 100, 100, 100)


def test_unicode_tokenizer_compares_non_ascii_tokens():
    assert compute_rouge("东京下雨", "东京晴天").rouge1 == 50
    assert compute_rouge("ИДЁТ дождь", "идёт снег").rouge1 == 50
    assert compute_rouge("cafe\u0301", "café").rouge1 == 100
    assert compute_rouge("café", "cafè").rouge1 == 0


def test_sentence_order_affects_rouge_l_but_not_lsum():
    scores = compute_rouge("Ann won gold. Bob lost badly.", "Bob lost badly. Ann won gold.")
    assert (scores.rougeL, scores.rougeLsum) == (50, 100)


@pytest.mark.slow
def test_rouge_equals_reference_implementation_on_published_xsum_outputs(real_data):
    rows = read_jsonl(real_data / "published" / "xsum_outputs.jsonl.gz")
    assert len(rows) == 11_334
    for row in rows:
        for summary in row["outputs"].values():
            expected = compute_expected_scores(summary, row["reference"])
            assert asdict(compute_rouge(summary, row["reference"], ASCII_SETTINGS)) == expected
            if not any(letter.isalnum() and not letter.isascii() for letter in summary + row["reference"]):
                assert asdict(compute_rouge(summary, row["reference"])) == expected


def test_rouge_equals_reference_implementation_on_multi_sentence_summaries(real_data):
    for row, next_row in pairwise(read_jsonl(real_data / "cnndm" / "test.jsonl.gz")):
        for summary in (row["document"][:500], next_row["summary"]):
            assert asdict(compute_rouge(summary, row["summary"], ASCII_SETTINGS)) == compute_expected_scores(
                summary, row["summary"]
            )
