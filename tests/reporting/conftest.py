"""Workspaces of synthetic artifacts, whose expected metrics are known."""

import contextlib
import importlib
import math
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from faithsum.checking.records import Check, Finding
from faithsum.corpus.records import Example, Summary
from faithsum.scoring.records import Preferences, Score
from faithsum.storage.artifacts import read_json, write_json, write_records
from faithsum.workspace.layout import COUNTS_FILE, LABELS, Layout
from faithsum.workspace.parameters import Parameters

ARTICLE_COUNT = 40
SAMPLE_SIZE = 10
SCRIPT_INJECTION = '</script><script>window.ran = 1</script><img src=x onerror="window.ran = 1"><!--'
ERROR_PERIODS = {"baseline": 2, "e_ref": 2, "e_sent": 3, "dual": 8, "s2s_att": 2, "reference": 1000}


def create_example(index):
    prefix = f"🌊 {SCRIPT_INJECTION} " if index % 10 < 5 else "🌊 "
    return Example(
        f"={index}",
        f"{prefix}On day {index} the harbour master, Ines Varga, closed the port. "
        "Later the mayor, Tom Okafor, objected to the plan.",
        f"Ines Varga shut the port on day {index}.",
    )


def has_error(system, index):
    """The baseline has an error in every second article, and E-Ref's summaries are identical to the baseline's."""
    return index % ERROR_PERIODS.get(system, 5) == 0 and system != "reference"


def create_summary(system, index):
    verb = "closed" if system in ("baseline", "e_ref") else f"shut ({len(system) * '+'})"
    return f"=1+1 🌊 {'Tom Okafor' if has_error(system, index) else 'Ines Varga'} {verb} the port."


def create_check(system, run, index):
    if not has_error(system, index):
        return Check(f"={index}", run, 0.1, ())
    evidence = "Ines Varga, closed the port."
    start = create_example(index).document.index(evidence)
    finding = Finding(7, 17, "Tom Okafor", "wrong_entity", evidence, start, start + len(evidence), "Ines Varga")
    return Check(f"={index}", run, 0.9 - index / 1000, (finding,))


def create_score(system, run, seed, index, has_summac):
    rouge = None if system == "reference" else 30.0 + index % 7 + (seed or 0) - 5 * has_error(system, index)
    entailment = 0.8 - 0.5 * has_error(system, index) if has_summac else None
    return Score(f"={index}", run, rouge, rouge, rouge, rouge, entailment, entailment, entailment)


def create_preferences(run, index):
    """Every fourth article has nothing to swap. A system prefers the swapped name where its summary has an error."""
    margins = (-math.log(3) if has_error(run.system, index) else 50.0, 50.0)
    return Preferences(f"={index}", run.name, *((("name", "pronoun"), margins) if index % 4 != 3 else ((), ())))


def write_training_logs(directory, system, is_headline_corpus):
    directory.mkdir(parents=True)
    extra_metric = {"dual": "lambda_min", "ftsum_g": "gate"}.get(system, "unplotted")
    steps = [f"{step},{1 + len(system) / 9 + math.exp(-step / 90)},,{0.4 + 0.1 / step}" for step in range(1, 401)]
    (directory / "steps.csv").write_text("\n".join([f"step,generation,sentence,{extra_metric}", *steps]))
    validation_metrics = {"perplexity": 20.0} if is_headline_corpus else {"rouge1": 31.23456789, "loss": 2.0}
    validation_metrics |= {"gate": 0.4} if system == "ftsum_g" else {}
    (directory / "validation.csv").write_text(
        f"step,{','.join(validation_metrics)}\n400,{','.join(map(str, validation_metrics.values()))}\n"
    )
    write_json(
        directory / COUNTS_FILE, {"steps": 400, "precision": "fp32", "validation": validation_metrics, "listed": [1]}
    )


def write_counts(layout, is_headline_corpus, is_embedded_sample):
    sizes = {"train": 1200, "validation": 30, "test": ARTICLE_COUNT}
    mean_lengths = {
        "mean_document_words": dict.fromkeys(sizes, 31.0),
        "mean_summary_words": dict.fromkeys(sizes, 8.5),
    }
    write_json(
        layout.corpus / COUNTS_FILE,
        {**sizes, **mean_lengths, "dropped": {"empty": 2}, "embedded_sample": is_embedded_sample},
    )
    write_json(layout.scores / COUNTS_FILE, {"signature": "nli:synthetic|stem:yes"})
    write_json(layout.checks / COUNTS_FILE, {})
    if is_headline_corpus:
        facts = {"sentences": 1270, "failed": {}, "without_facts": 3, "mean_facts": 2.5}
        facts |= {"mean_sentence_words": 31.0, "mean_fact_words": 17.0}
        write_json(layout.facts / COUNTS_FILE, {**facts, "sentence_copy_rate": 0.1, "fact_copy_rate": 0.2})
        return
    chains = {"with_source_chains": 1100, "with_summary_chains": 400}
    decode = {"max_length": 77, "min_length": 0, "beams": 4, "length_penalty": 2.0, "no_repeat_ngram": 3}
    write_json(layout.annotated / COUNTS_FILE, {"documents": 1200, "failed": {"timeout": 1}})
    write_json(layout.mapped / COUNTS_FILE, {**sizes, **chains, "train": 1150, "second_stage": None, "decode": decode})


@dataclass
class Workspace:
    root: Path
    parameters: Parameters

    def run_stage(self, name, *arguments):
        with contextlib.chdir(self.root), pytest.MonkeyPatch.context() as patch:
            patch.syspath_prepend(Path(__file__).parents[2])
            importlib.import_module(f"stages.{name}").main(self.parameters, *arguments)

    def compute_metrics(self, corpus):
        self.run_stage("metrics", corpus)
        return read_json(self.root / Layout(corpus).metrics)

    def read_table(self, name):
        return (self.root / "reports" / "tables" / f"{name}.md").read_text("utf-8")

    def write_artifacts(self, corpus, *, is_embedded_sample, has_checks, has_summac):
        layout, runs = Layout(corpus), self.parameters.list_runs(corpus)
        is_headline_corpus, indices = corpus in self.parameters.headline_corpora, range(ARTICLE_COUNT)
        write_records(layout.corpus / "test", Example, map(create_example, indices))
        for run in runs:
            rows = (Summary(f"={index}", create_summary(run.system, index), truncated=index < 3) for index in indices)
            write_records(layout.get_summary_directory(run.name), Summary, rows)
            if run.trained:
                write_training_logs(layout.get_training_directory(run.name), run.system, is_headline_corpus)
        scored_runs = [(run.system, run.name, run.seed) for run in runs] + [("reference", "reference", None)]
        write_records(
            layout.scores, Score, (create_score(*run, index, has_summac) for index in indices for run in scored_runs)
        )
        checks = (create_check(*run[:2], index) for run in scored_runs for index in indices)
        write_records(layout.checks, Check, checks if has_checks else [])
        preferences = (
            create_preferences(run, index) for run in runs if run.model and not run.guarded for index in indices
        )
        write_records(layout.probes, Preferences, preferences)
        write_counts(layout, is_headline_corpus, is_embedded_sample)


def build_workspace(
    root, corpora=(), headline_corpora=(), *, is_embedded_sample=False, has_checks=True, has_summac=True, **overrides
):
    corpus_settings = {"data": {}, "decode": {}}
    values = {
        **{name: {} for name, field in Parameters.model_fields.items() if field.is_required()},
        "seeds": [1],
        "variants": ["e_sent", "e_ref", "dual"],
        "headline_variants": ["s2s_att", "ftsum_g"],
        "corpora": dict.fromkeys(corpora, corpus_settings),
        "headline_corpora": dict.fromkeys(headline_corpora, corpus_settings),
        "report": {"sample_size": SAMPLE_SIZE},
    }
    workspace = Workspace(root, Parameters.model_validate(values | overrides))
    (root / LABELS).mkdir(parents=True)
    for name in (*corpora, *headline_corpora):
        with contextlib.chdir(root):
            workspace.write_artifacts(
                name, is_embedded_sample=is_embedded_sample, has_checks=has_checks, has_summac=has_summac
            )
        workspace.run_stage("metrics", name)
        workspace.run_stage("review", name)
    workspace.run_stage("report")
    return workspace


@pytest.fixture
def make_workspace(tmp_path):
    return lambda *arguments, **options: build_workspace(tmp_path / "workspace", *arguments, **options)


@pytest.fixture(scope="session")
def shared_workspace(tmp_path_factory):
    """Two of the papers' corpora, and a system read from a file. Tests must not modify it."""
    file_systems = {"factpegasus": {"corpus": "cnndm", "path": "summaries.csv"}}
    return build_workspace(
        tmp_path_factory.mktemp("shared_workspace"),
        ["cnndm"],
        ["gigaword"],
        is_embedded_sample=True,
        file_systems=file_systems,
    )


@pytest.fixture
def workspace(shared_workspace, tmp_path):
    """A copy of `shared_workspace` that a test may modify."""
    return Workspace(shutil.copytree(shared_workspace.root, tmp_path / "copy"), shared_workspace.parameters)
