"""Generate a headline for each test sentence."""

from functools import partial

from faithsum.annotation.records import HeadlineExample
from faithsum.decoding.ftsum import open_headline_worker
from faithsum.workspace.layout import Layout, format_run_name
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage
from faithsum.workspace.summaries import generate_summaries


def main(parameters: Parameters, corpus: str, variant: str, seed: str) -> None:
    layout, run_name = Layout(corpus), format_run_name(variant, int(seed))
    worker = partial(open_headline_worker, layout.get_model_directory(run_name).absolute())
    generate_summaries(
        worker,
        layout.facts / "test",
        HeadlineExample,
        layout.get_summary_directory(run_name),
        parameters.cluster,
        cpu_chunk_size=256,
    )


if __name__ == "__main__":
    run_stage(main)
