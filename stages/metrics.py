"""Aggregate one corpus's scores, findings, labels and counts into its metrics file."""

from faithsum.reporting.evaluation import Evaluation, RunOutput
from faithsum.reporting.labels import read_labels
from faithsum.reporting.metrics import StageCounts, compute_corpus_metrics
from faithsum.storage.artifacts import read_json, write_json
from faithsum.workspace.layout import COUNTS_FILE, LABELS, Layout
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage


def build_evaluation(parameters: Parameters, corpus: str) -> Evaluation:
    """Collect the directories of a corpus's test results."""
    layout = Layout(corpus)
    outputs = tuple(
        RunOutput(run.name, run.system, layout.get_summary_directory(run.name)) for run in parameters.list_runs(corpus)
    )
    is_headline_corpus = corpus in parameters.headline_corpora
    probe_directory = None if is_headline_corpus else layout.probes
    return Evaluation(
        corpus, is_headline_corpus, layout.corpus / "test", outputs, layout.scores, layout.checks, probe_directory
    )


def main(parameters: Parameters, corpus: str) -> None:
    layout, evaluation = Layout(corpus), build_evaluation(parameters, corpus)
    preparation_artifacts = ["facts"] if evaluation.is_headline_corpus else ["annotated", "mapped"]
    trained_runs = [run.name for run in parameters.list_runs(corpus) if run.trained]
    counts = StageCounts(
        {
            name: read_json(getattr(layout, name) / COUNTS_FILE)
            for name in ("corpus", *preparation_artifacts, "scores", "checks")
        },
        {run: read_json(layout.get_training_directory(run) / COUNTS_FILE) for run in trained_runs},
    )
    labels = read_labels(LABELS, evaluation.is_headline_corpus)
    write_json(layout.metrics, compute_corpus_metrics(evaluation, counts, labels, parameters.report))


if __name__ == "__main__":
    run_stage(main)
