"""Extract the facts of every sentence of a headline corpus."""

from functools import partial

from faithsum.annotation.facts import create_fact_processor
from faithsum.annotation.records import HeadlineExample
from faithsum.corpus.records import SPLITS
from faithsum.preprocessing.headlines import compute_fact_statistics, plan_facts
from faithsum.workspace.annotation import CoreNLPStage, process_splits
from faithsum.workspace.layout import Layout
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.preflight import validate_named_resources
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, corpus: str) -> None:
    validate_named_resources(parameters)
    layout, settings = Layout(corpus), parameters.facts
    stage = CoreNLPStage(
        splits=SPLITS,
        plan_records=lambda _, examples: map(plan_facts, examples),
        processor=create_fact_processor(settings),
        record_type=HeadlineExample,
        compute_counts=partial(compute_fact_statistics, settings=settings),
    )
    process_splits(stage, layout.corpus, layout.facts, parameters.cluster)


if __name__ == "__main__":
    run_stage(main)
