"""The workspace of the load test: a large test split, a tiny training split and tiny models."""

from dataclasses import asdict
from pathlib import Path

from ruamel.yaml import YAML

import faithsum
from benchmarks.full_size.corpus import ExampleGenerator, read_source_examples, write_json_lines
from faithsum.scoring.summac.conv import BIN_COUNT
from faithsum.storage.artifacts import write_json
from faithsum.workspace.presets import apply_overrides

_TRAINING_ROW_COUNTS = {"train": 16, "validation": 4}
# These parameters reduce the work on each row, and leave the number of rows and the stored texts as they are.
WORK_LIMITS = {
    "annotate": {"max_characters": 100},
    "model": {"max_source_tokens": 128},
    "corpora": {"cnndm": {"decode": {"beams": 2}}},
    "score": {"max_document_sentences": 3},
    "check": {"max_rivals": 0},
}


def _write_inputs(directory: Path, data_directory: Path, row_count: int) -> None:
    """Write the corpus, one system's summaries, the models and a SummaC-Conv layer."""
    from benchmarks.full_size import models

    source_examples = read_source_examples(data_directory, "cnndm")
    generator = ExampleGenerator(source_examples, seed=0)
    for split, size in _TRAINING_ROW_COUNTS.items():
        write_json_lines(directory / "cnndm" / f"{split}.jsonl", map(asdict, generator.generate_examples(split, size)))
    examples = list(generator.generate_examples("test", row_count))
    write_json_lines(directory / "cnndm" / "test.jsonl", map(asdict, examples))
    write_json_lines(
        directory / "perturbed.jsonl",
        ({"id": example.id, "summary": generator.perturb_summary(example)} for example in examples),
    )
    texts = [example.document for example in source_examples]
    models.save_summarizer(directory / "summarizer", texts)
    models.save_nli_model(directory / "nli", texts)
    models.save_ner_model(directory / "ner", texts, generator.names)
    layer = {
        "nli_model": "",
        "nli_revision": "",
        "weights": [index / BIN_COUNT for index in range(BIN_COUNT)],
        "bias": -5.0,
    }
    placeholder_metrics = dict.fromkeys(
        ("training_articles", "held_out_articles", "held_out_accuracy", "held_out_auc"), 0
    )
    write_json(directory / "conv.json", layer | placeholder_metrics)


def create_workspace(directory: Path, data_directory: Path, row_count: int, limit_work: bool) -> Path:
    """Create a workspace that compares one trained model and one file of perturbed references.

    Args:
        directory: An empty directory, which receives `inputs` and `workspace`.
        data_directory: The directory of real corpora.
        row_count: The number of test rows.
        limit_work: Whether `WORK_LIMITS` applies.

    Returns:
        The workspace's directory.
    """
    inputs, workspace = directory / "inputs", directory / "workspace"
    _write_inputs(inputs, data_directory, row_count)
    faithsum.init(workspace, data=inputs / "cnndm")
    classifier = {"nli_model": str(inputs / "nli"), "precision": "fp32"}
    changes = {
        "variants": [],
        "guarded": [],
        "corpora": {"cnndm": {"decode": {"max_length": 142, "min_length": 56, "beams": 4, "length_penalty": 2.0}}},
        "file_systems": {"perturbed": {"corpus": "cnndm", "path": str(inputs / "perturbed.jsonl")}},
        "model": {"name": str(inputs / "summarizer")},
        "train": {"epochs": 1, "precision": "fp32"},
        "generate": {"precision": "fp32"},
        "score": {**classifier, "conv_weights": str(inputs / "conv.json")},
        "check": {**classifier, "ner_model": str(inputs / "ner")},
    }
    parameters = YAML().load(workspace / "params.yaml")
    apply_overrides(parameters, changes)
    apply_overrides(parameters, WORK_LIMITS if limit_work else {})
    YAML().dump(parameters, workspace / "params.yaml")
    return workspace
