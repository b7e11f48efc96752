"""Annotate the training and validation documents with sentences, names and coreference chains."""

from functools import partial

from faithsum.annotation.entities import count_annotations, create_coreference_processor
from faithsum.annotation.records import Annotation
from faithsum.preprocessing.selection import AnnotationPlanner
from faithsum.workspace.annotation import CoreNLPStage, process_splits
from faithsum.workspace.layout import Layout
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.preflight import validate_named_resources
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, corpus: str) -> None:
    validate_named_resources(parameters)
    layout, settings = Layout(corpus), parameters.annotate
    planner = AnnotationPlanner(parameters.model, settings.max_characters, parameters.corpora[corpus].second_stage)
    stage = CoreNLPStage(
        splits=("train", "validation"),
        plan_records=planner.plan_records,
        processor=create_coreference_processor(settings),
        record_type=Annotation,
        compute_counts=partial(count_annotations, settings=settings),
    )
    process_splits(stage, layout.corpus, layout.annotated, parameters.cluster)


if __name__ == "__main__":
    run_stage(main)
