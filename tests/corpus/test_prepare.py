import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import mkdtemp

import pytest

import faithsum.corpus
from faithsum.corpus.output import write_rows
from faithsum.corpus.prepare import prepare_corpus
from faithsum.corpus.records import SPLITS, Example
from faithsum.corpus.settings import DataSettings
from faithsum.corpus.sources import validate_source
from faithsum.errors import FaithsumError
from faithsum.storage.artifacts import read_records

SAMPLE_DIRECTORY = Path(faithsum.corpus.__file__).parent / "sample"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").mkdir()
    return tmp_path / "source"


@pytest.fixture
def prepare(tmp_path):
    def prepare_splits(path, **settings):
        directory = Path(mkdtemp(dir=tmp_path))
        counts = prepare_corpus(DataSettings(path=str(path), **settings), directory)
        return counts, {split: list(read_records(directory / split, Example)) for split in SPLITS}

    return prepare_splits


def write_table(path, story_indices, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_rows(
        path,
        (
            {"article": f"Story {story_index} here.", "highlights": f"Gist {story_index}", **columns}
            for story_index in story_indices
        ),
    )
    return path


def get_story_indices(splits):
    return [[int(example.document.split()[1]) for example in splits[split]] for split in SPLITS]


def get_ids(splits):
    return [[example.id for example in splits[split]] for split in SPLITS]


def test_splits_are_independent_of_summary_column(prepare):
    counts, splits = prepare(SAMPLE_DIRECTORY, test_share=0.15, summary_column="highlights")
    _, headlines = prepare(SAMPLE_DIRECTORY, test_share=0.15, summary_column="headline", lead_sentence=True)
    assert (counts.train, counts.validation, counts.test, counts.embedded_sample) == (60, 8, 12, True)
    assert get_ids(splits) == get_ids(headlines) != get_ids(prepare(SAMPLE_DIRECTORY, test_share=0.15, seed=1)[1])
    for full_example, lead_example in zip(splits["train"], headlines["train"], strict=True):
        assert full_example.document.startswith(lead_example.document)
        assert 5 < len(lead_example.document.split()) < 60


def test_splits_follow_file_and_directory_names(source, prepare, caplog):
    write_table(source / "train" / "b.csv", [3, 4])
    write_table(source / "train" / "a.parquet", [1, 2])
    write_table(source / "news_dev.jsonl.gz", [5])
    write_table(source / "Test-00000-of-00001.xlsx", [6, 6])
    write_table(source / "latest.csv", [7])
    (source / "._train.csv").write_bytes(b"\xff")
    counts, splits = prepare(source)
    assert get_story_indices(splits) == [[1, 2, 3, 4], [5], [6, 6]]
    assert counts.mean_document_words == dict.fromkeys(SPLITS, 3)
    assert counts.mean_summary_words == dict.fromkeys(SPLITS, 2)
    assert not counts.embedded_sample
    assert 'not reading "latest.csv"' in caplog.text


def test_split_column_is_used_and_missing_split_is_created(source, prepare):
    write_table(source / "a.csv", range(20), Split="Train")
    write_table(source / "b.csv", [20, 21], Split="test")
    train, validation, test = get_story_indices(prepare(source)[1])
    assert (sorted(train + validation), len(validation), test) == (list(range(20)), 2, [20, 21])


def test_every_row_is_kept_or_counted(source, prepare):
    texts = [("Café  one", "s"), ("", "s"), ("two", " "), *((f"x {story_index}", "s") for story_index in range(5))]
    write_rows(source / "train.csv", ({"text": text, "summary": summary} for text, summary in texts))
    write_rows(source / "test.csv", [{"text": "CAFE\u0301 one\n", "summary": "s"}] * 2)
    counts, _ = prepare(source, max_train=3)
    assert (counts.train, counts.validation, counts.test) == (3, 1, 2)
    reasons = ("duplicate_of_held_out", "empty_document", "empty_summary", "not_sampled")
    assert counts.dropped == dict.fromkeys(reasons, 1)


def test_sample_is_ordered_and_a_subset_of_a_larger_sample(source, prepare):
    path = write_table(source / "all.csv", range(200))
    small, large = (get_story_indices(prepare(path, max_train=size)[1]) for size in (10, 50))
    assert small[0] == sorted(small[0]) != large[0][:10]
    assert len(small[0]) == 10
    assert set(small[0]) < set(large[0])
    assert small[1:] == large[1:]


def test_duplicate_ids_are_renamed_except_in_the_test_split(source, prepare):
    write_table(source / "train.jsonl", [1, 2], id=7)
    write_table(source / "valid.jsonl", [3], id="7~3")
    write_table(source / "test.jsonl", [4], id=7)
    assert get_ids(prepare(source)[1]) == [["7~2", "7~3~3"], ["7~3"], ["7"]]


@pytest.mark.parametrize(
    ("document_suffix", "summary_suffix"), [("article.txt", "title.txt"), ("source", "target"), ("src", "tgt")]
)
def test_line_aligned_files_are_paired_by_line_feed(source, prepare, document_suffix, summary_suffix):
    (source / "train").mkdir()
    files = {
        f"train/train.{document_suffix}": "a 1\r\n\nb 2 \r \u2028 c\n",
        f"train/train.{summary_suffix}": "one\r\nlost\ntwo\n\n",
        "train/valid.article.filter.txt": "c 3",
        "train/valid.title.filter.txt": "three\n",
        f"test.{document_suffix}": "d 4\n",
        f"test.{summary_suffix}": "four\n",
    }
    for name, text in files.items():
        (source / name).write_bytes(text.encode())
    counts, splits = prepare(source)
    assert get_story_indices(splits) == [[1, 2], [3], [4]]
    assert [example.summary for example in splits["train"]] == ["one", "two"]
    assert counts.dropped == {"empty_document": 1}


def test_gigaword_layout_provides_test_split_without_duc_rows(source, prepare, caplog):
    files = {
        ("train/train.article.txt", "train/train.title.txt"): range(20),
        ("train/valid.article.filter.txt", "train/valid.title.filter.txt"): [20],
        ("Giga/input.txt", "Giga/task1_ref0.txt"): [21, 22],
        ("DUC2004/input.txt", "DUC2004/task1_ref0.txt"): [23],
    }
    for names, rows in files.items():
        for name in names:
            (source / name).parent.mkdir(exist_ok=True)
            (source / name).write_text("".join(f"story {row}\n" for row in rows))
    counts, splits = prepare(source)
    assert get_story_indices(splits) == [list(range(20)), [20], [21, 22]]
    assert not counts.test_from_train and "has no test split" not in caplog.text
    assert "DUC2004/input.txt" in caplog.text


def test_test_split_made_from_training_rows_is_logged_and_recorded(source, prepare, caplog):
    write_table(source / "train.csv", range(20))
    write_table(source / "holdout.csv", [20])
    assert prepare(source)[0].test_from_train
    assert "has no test split, so 2 training rows form one" in caplog.text


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.src": "a\nb\nc\n", "train.tgt": "a\n"}, "train.src has 3 lines and .*train.tgt has 1"),
        ({"train.source": "a\n"}, "no train.target in its directory"),
        ({"Giga/input.txt": "a\n"}, "no task1_ref0.txt in its directory"),
        ({"notes.txt": "a"}, "contains no corpus files"),
        ({"train_test.csv": ""}, "several splits"),
        ({"train.csv": "", "train.jsonl.gz": ""}, "copies of one table"),
        ({"a.csv": "text,summary,split\na,b,holdout\n"}, 'has the split "holdout"'),
        ({"a.csv": "text,prediction\na,b\n"}, "no summary column.*data.summary_column"),
    ],
)
def test_validate_source_and_prepare_corpus_reject_the_same_sources(source, prepare, files, message):
    for name, text in files.items():
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text(text)
    with pytest.raises(FaithsumError, match=message):
        validate_source(DataSettings(path=str(source)))
    with pytest.raises(FaithsumError, match=message):
        prepare(source)


@pytest.mark.parametrize(("name", "rows"), [("a.csv", [1, 2]), ("a.csv", [1] * 30), ("test.csv", range(30))])
def test_too_few_training_documents_are_an_error(source, prepare, name, rows):
    write_table(source / name, rows)
    with pytest.raises(FaithsumError, match="too few rows to fill three splits"):
        prepare(source)


HUB_SCRIPT = """
from pathlib import Path
from faithsum.corpus.prepare import prepare_corpus
from faithsum.corpus.settings import DataSettings
from faithsum.corpus.sources import fetch_source, validate_source
from faithsum.errors import report_user_errors

with report_user_errors():
    settings = DataSettings(hub="source", hub_config="3.0.0")
    validate_source(settings)
    fetch_source(settings)
    prepare_corpus(settings, Path("out"))
    fetch_source(DataSettings(hub="nobody/nothing"))
"""


def test_local_hub_layout_loads_and_offline_hub_error_has_no_traceback(source, tmp_path):
    dataset_card = "---\nconfigs:\n- config_name: 3.0.0\n  data_files:\n"
    for split, rows in zip(SPLITS, ([1, 2, 3], [4], [3, 5]), strict=True):
        write_table(source / "3.0.0" / f"{split}-00000-of-00001.parquet", rows)
        dataset_card += f"  - split: {split}\n    path: 3.0.0/{split}-*\n"
    (source / "README.md").write_text(dataset_card + "---\n")
    offline_variables = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_CACHE": str(tmp_path / "cache"), "USE_TORCH": "0"}
    result = subprocess.run(
        [sys.executable, "-c", HUB_SCRIPT],
        cwd=tmp_path,
        env=os.environ | offline_variables,
        capture_output=True,
        text=True,
    )
    assert "Traceback" not in result.stderr
    assert 'Error: Cannot load the data set "nobody/nothing"' in result.stderr
    assert "faithsum fetch" in result.stderr
    splits = {split: list(read_records(tmp_path / "out" / split, Example)) for split in SPLITS}
    assert get_story_indices(splits) == [[1, 2], [4], [3, 5]]


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("cnndm", (1156, 500, 165)), ("xsum", (3061, 408, 782)), ("gigaword", (13060, 1000, 1951))],
)
def test_real_corpora_load_without_dropped_rows(real_data, prepare, name, sizes):
    counts, _ = prepare(real_data / name)
    assert (counts.train, counts.validation, counts.test, counts.dropped) == (*sizes, {})


def test_stored_text_is_unicode_normalized(source, prepare):
    rows = (
        {"article": f"Jose\u0301\xa0left\tat {story_index}.", "highlights": "A cafe\u0301 shut."}
        for story_index in range(30)
    )
    write_rows(source / "news.jsonl", rows)
    _, splits = prepare(source / "news.jsonl")
    example = splits["train"][0]
    assert example.document.startswith("Jos\u00e9 left at ") and example.summary == "A caf\u00e9 shut."


def generate_story_versions(story_index):
    words = [f"w{word_index}" for word_index in random.Random(story_index).choices(range(5000), k=120)]
    edited_words = ["changed" if index % 30 == 7 else word for index, word in enumerate(words)]
    versions = (words, edited_words, words[:90], ["LIMA (Wire) -", *words, "All rights reserved."])
    return [{"article": " ".join(version), "highlights": str(story_index)} for version in versions]


def test_near_duplicates_share_a_split_in_any_row_order(source, prepare):
    rows = [row for story_index in range(40) for row in generate_story_versions(story_index)]
    assignments = []
    for ordered_rows in (rows, rows[::-1]):
        write_rows(source / "news.jsonl", ordered_rows)
        counts, splits = prepare(source)
        assert (counts.train, counts.validation, counts.test) == (128, 16, 16)
        assignments.append({(example.summary, split) for split in SPLITS for example in splits[split]})
    assert len(assignments[0]) == 40 and assignments[0] == assignments[1]


def test_corpus_from_one_template_fills_all_splits(source, prepare, caplog):
    text = generate_story_versions(0)[0]["article"]
    write_rows(source / "a.jsonl", ({"article": f"{text} {index}", "highlights": "s"} for index in range(30)))
    counts, _ = prepare(source)
    assert (counts.train, counts.validation, counts.test) == (24, 3, 3)
    assert "30 of 30 documents are too similar" in caplog.text


def test_lead_sentence_continues_over_a_wrapped_line(source, prepare):
    text = "Story {} says that the harbour authority did not\napprove the plan. It met twice."
    write_rows(source / "a.jsonl", ({"article": text.format(index), "highlights": "s"} for index in range(10)))
    assert prepare(source, lead_sentence=True)[1]["test"][0].document.endswith("did not approve the plan.")
