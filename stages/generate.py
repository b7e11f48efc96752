"""Summarize the test split with a fine-tuned model."""

from functools import partial

from faithsum.corpus.records import Example
from faithsum.workspace.layout import Layout, format_run_name
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage
from faithsum.workspace.summaries import generate_summaries, open_summary_worker


def main(parameters: Parameters, corpus: str, variant: str, seed: str) -> None:
    layout, run_name = Layout(corpus), format_run_name(variant, int(seed))
    model_directory = layout.get_model_directory(run_name).absolute()
    worker = partial(open_summary_worker, str(model_directory), parameters.generate.precision)
    generate_summaries(
        worker,
        layout.corpus / "test",
        Example,
        layout.get_summary_directory(run_name),
        parameters.cluster,
        cpu_chunk_size=16,
    )


if __name__ == "__main__":
    run_stage(main)
