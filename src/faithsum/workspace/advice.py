"""The model recommendation that the report stage prints."""

from statistics import fmean

from faithsum.storage.artifacts import read_json
from faithsum.workspace.layout import COUNTS_FILE, Layout
from faithsum.workspace.parameters import Parameters


def _read_validation_score(layout: Layout, run: str) -> float:
    metrics = read_json(layout.get_training_directory(run) / COUNTS_FILE)["validation"]
    rouge_scores = [value for name, value in metrics.items() if name.startswith("rouge")]
    return fmean(rouge_scores) if rouge_scores else -metrics["perplexity"]


def describe_best_model(parameters: Parameters, corpus: str) -> str:
    """Name the best model of a corpus. It is selected on validation scores, so that its test scores are unbiased.

    Args:
        parameters: The workspace's parameters.
        corpus: A key of `corpora` or `headline_corpora`.

    Returns:
        A message with the model's directory and a command that uses it.
    """
    layout, metric_name = Layout(corpus), "ROUGE" if corpus in parameters.corpora else "perplexity"
    run_names = [run.name for run in parameters.list_runs(corpus) if run.trained]
    model_directory = layout.get_model_directory(max(run_names, key=lambda run: _read_validation_score(layout, run)))
    return (
        f"The best model on {corpus}, by validation {metric_name}, is {model_directory}. To use it:\n"
        f"  faithsum summarize FILE --model {model_directory} --output OUT"
    )
