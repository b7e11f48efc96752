"""Build the probe's items: each test reference with a name or a pronoun swapped."""

from functools import partial

from faithsum.annotation.entities import create_name_processor
from faithsum.models.tokenizer import Tokenizer
from faithsum.preprocessing.probe_items import count_probe_items, plan_probe_items
from faithsum.preprocessing.records import ProbeItem
from faithsum.preprocessing.tokenization import tokenize_documents
from faithsum.workspace.annotation import CoreNLPStage, process_splits
from faithsum.workspace.layout import Layout
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, corpus: str) -> None:
    layout, settings = Layout(corpus), parameters.annotate
    tokenizer = Tokenizer(parameters.model.name, parameters.model.max_source_tokens)
    stage = CoreNLPStage(
        splits=("test",),
        plan_records=lambda _, rows: plan_probe_items(tokenize_documents(tokenizer, rows), settings.max_characters),
        processor=create_name_processor(settings),
        record_type=ProbeItem,
        compute_counts=partial(count_probe_items, settings=settings),
    )
    process_splits(stage, layout.corpus, layout.swaps, parameters.cluster)


if __name__ == "__main__":
    run_stage(main)
