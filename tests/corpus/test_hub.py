"""Revisions of hub data sets, offline, on local copies of the hub's layouts."""

import datasets
import huggingface_hub
import pytest

from faithsum.corpus.hub import PARQUET_REVISION, PINNED_REVISIONS, load_hub_dataset
from faithsum.corpus.output import write_rows
from faithsum.corpus.settings import DataSettings
from faithsum.errors import FaithsumError

XSUM = "EdinburghNLP/xsum"


@pytest.fixture(autouse=True)
def offline_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")


def write_table(path, document):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_rows(path, [{"document": document, "summary": "A summary."}])


def cache_commit(directory, name, commit):
    """Put a table into the cache directory that a download of `commit` uses."""
    namespace, repository = name.split("/")
    write_table(directory / repository / "data" / "train-00000-of-00001.parquet", commit)
    datasets.load_dataset(str(directory / repository))
    (cached,) = (directory / "cache" / repository).glob("default/0.0.0/*/")
    target = directory / "cache" / f"{namespace}___{repository}" / "default" / "0.0.0" / commit
    target.parent.mkdir(parents=True)
    cached.rename(target)


@pytest.mark.parametrize(
    ("name", "revision", "expected"), [(XSUM, None, PINNED_REVISIONS[XSUM]), (XSUM, "v2", "v2"), ("a/b", None, None)]
)
def test_revision_is_the_setting_or_else_the_pinned_commit(monkeypatch, name, revision, expected):
    calls = []
    monkeypatch.setattr(datasets, "load_dataset", lambda path, **options: calls.append(options) or {})
    load_hub_dataset(DataSettings(hub=name, hub_revision=revision))
    assert [options["revision"] for options in calls] == [expected]


def test_cached_commit_other_than_the_pinned_one_is_rejected(tmp_path):
    cache_commit(tmp_path, XSUM, "a" * 40)
    with pytest.raises(FaithsumError, match=f"has commit a{{40}} .* {PINNED_REVISIONS[XSUM]} is required"):
        load_hub_dataset(DataSettings(hub=XSUM))
    assert load_hub_dataset(DataSettings(hub=XSUM, hub_revision="a" * 40))["train"][0]["document"] == "a" * 40


def test_unpinned_data_set_logs_its_commit(tmp_path, caplog):
    cache_commit(tmp_path, "someone/news", "b" * 40)
    load_hub_dataset(DataSettings(hub="someone/news"))
    assert f"reading commit {'b' * 40}. Set data.hub_revision" in caplog.text


def test_loading_script_error_names_the_parquet_revision(tmp_path):
    (tmp_path / "news").mkdir()
    (tmp_path / "news" / "news.py").touch()
    with pytest.raises(FaithsumError, match=f"Set data.hub_revision to {PARQUET_REVISION}"):
        load_hub_dataset(DataSettings(hub=str(tmp_path / "news")))


def test_parquet_revision_reads_only_the_configuration_directory(tmp_path):
    for config in ("1.0.0", "3.0.0"):
        for split in ("train", "test"):
            write_table(tmp_path / "news" / config / split / "0000.parquet", f"{config} {split}")
    splits = load_hub_dataset(
        DataSettings(hub=str(tmp_path / "news"), hub_config="3.0.0", hub_revision=PARQUET_REVISION)
    )
    actual = {name: [row["document"] for row in split] for name, split in splits.items()}
    assert actual == {"train": ["3.0.0 train"], "test": ["3.0.0 test"]}
