"""The annotate, swap and facts stages, against a stub of CoreNLP that records its requests."""

import re
import shutil
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from ruamel.yaml import YAML

from faithsum import FaithsumError
from faithsum.annotation import entities, jars
from faithsum.annotation.corenlp import AnnotationFailure, CoreNLP
from faithsum.annotation.records import Annotation, HeadlineExample
from faithsum.corpus.records import SPLITS, Example
from faithsum.storage.artifacts import read_json, read_records, write_records
from faithsum.workspace import annotation as annotation_runner
from faithsum.workspace.parameters import Parameters

ROOT = Path(__file__).parents[2]
CORPUS_NAMES = {"annotate": "cnndm", "swap": "cnndm", "facts": "gigaword"}
OUTPUTS = {"annotate": "data/annotated/cnndm", "swap": "data/swaps/cnndm", "facts": "data/facts/gigaword"}
SECTIONS = {"annotate": "annotate", "swap": "annotate", "facts": "facts"}
parametrize_stages = pytest.mark.parametrize("stage", CORPUS_NAMES)


def create_response(text):
    """Each line is a sentence, in which the first word is the subject of the second."""
    sentences = []
    for line in re.finditer(".+", text):
        tokens = [
            SimpleNamespace(
                originalText=word[0],
                ner="O",
                codepointOffsetBegin=line.start() + word.start(),
                codepointOffsetEnd=line.start() + word.end(),
            )
            for word in re.finditer(r"\S+", line[0])
        ]
        dependencies = SimpleNamespace(edge=[SimpleNamespace(source=2, target=1, dep="nsubj")])
        sentences.append(SimpleNamespace(token=tokens, basicDependencies=dependencies, openieTriple=[]))
    return SimpleNamespace(sentence=sentences, corefChain=[])


class Workspace:
    def __init__(self):
        self.failing_row = None
        self.max_requested_rows = sys.maxsize
        self.requested_rows = set()

    def annotate_texts(self, texts, properties):
        rows = [set(map(int, re.findall(r"Row(\d+)", text))) for text in texts]
        if len(self.requested_rows) >= self.max_requested_rows:
            raise KeyboardInterrupt
        self.requested_rows.update(*rows)
        return [
            AnnotationFailure("timeout", "") if self.failing_row in text_rows else create_response(text)
            for text, text_rows in zip(texts, rows, strict=True)
        ]

    def write_corpus(self, rows):
        shutil.rmtree("data/corpus", ignore_errors=True)
        examples = [Example(f"id{index}", f"Row{row} said it.", "A summary.") for index, row in enumerate(rows)]
        for name in set(CORPUS_NAMES.values()):
            for split in SPLITS:
                write_records(Path("data/corpus", name, split), Example, examples)

    def run_stage(self, stage, **overrides):
        """Return the rows that were sent to CoreNLP."""
        values = YAML(typ="safe").load(ROOT / "params.yaml")
        for section, changes in overrides.items():
            values[section] |= changes
        self.requested_rows = set()
        import_module(f"stages.{stage}").main(Parameters.model_validate(values), CORPUS_NAMES[stage])
        return self.requested_rows

    def read_output(self, stage):
        return {path: path.read_bytes() for path in Path(OUTPUTS[stage]).rglob("*.*")}


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    workspace = Workspace()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DVC_ROOT", raising=False)
    monkeypatch.syspath_prepend(ROOT)
    monkeypatch.setattr(CoreNLP, "annotate_texts", workspace.annotate_texts)
    for stage in ("annotate", "facts"):
        monkeypatch.setattr(import_module(f"stages.{stage}"), "validate_named_resources", lambda parameters: None)
    workspace.write_corpus(range(5))
    return workspace


@parametrize_stages
def test_server_limits_start_no_worker_and_change_no_output(workspace, stage, monkeypatch):
    assert workspace.run_stage(stage) == set(range(5))
    expected = workspace.read_output(stage)
    monkeypatch.setattr(annotation_runner, "map_chunks", None)
    limits = {"heap_gigabytes": 9, "timeout_seconds": 999, "max_failed_share": 0.5}
    workspace.run_stage(stage, **{SECTIONS[stage]: limits})
    assert workspace.read_output(stage) == expected != {}


@parametrize_stages
def test_added_documents_are_the_only_requests_and_output_equals_an_uncached_run(workspace, stage):
    workspace.run_stage(stage)
    workspace.write_corpus(reversed(range(105)))
    assert workspace.run_stage(stage) == set(range(5, 105))
    actual = workspace.read_output(stage)
    annotation_runner.get_corenlp_cache_path().unlink()
    assert workspace.run_stage(stage) == set(range(105))
    assert actual == workspace.read_output(stage)


@parametrize_stages
def test_only_failed_documents_are_retried(workspace, stage):
    workspace.failing_row = 3
    with pytest.raises(FaithsumError, match="CoreNLP failed on"):
        workspace.run_stage(stage)
    assert workspace.run_stage(stage, **{SECTIONS[stage]: {"max_failed_share": 0.2}}) == {3}
    assert list(read_json(Path(OUTPUTS[stage], "_counts.json"))["failed"]) == ["timeout"]
    workspace.failing_row = None
    assert workspace.run_stage(stage) == {3}
    assert read_json(Path(OUTPUTS[stage], "_counts.json"))["failed"] == {}


def test_interruption_loses_only_the_chunk_in_progress(workspace):
    workspace.write_corpus(range(300))
    workspace.max_requested_rows = 200
    with pytest.raises(KeyboardInterrupt):
        workspace.run_stage("annotate")
    assert not Path(OUTPUTS["annotate"]).exists()
    assert workspace.run_stage("annotate") == set(range(256, 300))
    annotations = list(read_records(Path(OUTPUTS["annotate"], "train"), Annotation))
    actual = [(annotation.id, annotation.word_end_chars[0]) for annotation in annotations]
    assert actual == [(f"id{row}", len(f"Row{row}")) for row in range(300)]


@pytest.mark.parametrize("change", [{"coreference": "statistical"}, {"max_mention_distance": 7}])
def test_coreference_settings_invalidate_chains_but_not_names(workspace, change):
    workspace.run_stage("annotate")
    assert workspace.run_stage("swap") == set(range(5))
    assert workspace.run_stage("annotate", annotate=change) == set(range(5))
    assert workspace.run_stage("swap", annotate=change) == set()


def test_fact_settings_invalidate_facts(workspace):
    for drop_bare_said, expected in ((False, ("row0 said",)), (True, ())):
        workspace.run_stage("facts", facts={"drop_bare_said": drop_bare_said})
        assert next(read_records(Path(OUTPUTS["facts"], "train"), HeadlineExample)).facts == expected


def test_corenlp_and_conversion_versions_invalidate_results(workspace, monkeypatch, tmp_path):
    monkeypatch.delenv("CORENLP_HOME", raising=False)
    workspace.run_stage("annotate")
    monkeypatch.setenv("CORENLP_HOME", str(tmp_path))
    jar = tmp_path / f"stanford-corenlp-{jars.CORENLP_VERSION}.jar"
    jar.touch()
    assert workspace.run_stage("annotate") == set()
    jar.rename(tmp_path / "stanford-corenlp-9.9.jar")
    assert workspace.run_stage("annotate") == set(range(5))
    monkeypatch.setattr(entities, "_CONVERSION_VERSION", 0)
    assert workspace.run_stage("annotate") == set(range(5))


def test_experiment_in_a_temporary_copy_shares_the_main_cache(workspace, monkeypatch, tmp_path):
    workspace.run_stage("annotate")
    (tmp_path / "experiment").mkdir()
    monkeypatch.chdir(tmp_path / "experiment")
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    workspace.write_corpus(range(6))
    assert workspace.run_stage("annotate") == {5}
    assert list(tmp_path.rglob("*.sqlite")) == [tmp_path / "data" / ".cache" / "corenlp.sqlite"]


@parametrize_stages
def test_workers_reserve_their_heap_and_no_gpu(workspace, stage, monkeypatch):
    jobs, map_chunks = [], annotation_runner.map_chunks
    monkeypatch.setattr(
        annotation_runner, "map_chunks", lambda job, *arguments: jobs.append(job) or map_chunks(job, *arguments)
    )
    workspace.run_stage(stage, **{SECTIONS[stage]: {"heap_gigabytes": 7}})
    assert [(job.uses_gpu, job.memory_gigabytes) for job in jobs] == [(False, 8)]
