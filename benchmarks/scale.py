"""`python -m benchmarks.scale`: time and memory of the steps that process every row, at two corpus sizes."""

import csv
import re
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.harness import measure_peak_gigabytes, run_in_subprocess
from faithsum.annotation.records import Annotation, Mention, Name
from faithsum.corpus.prepare import prepare_corpus
from faithsum.corpus.records import Example
from faithsum.corpus.settings import DataSettings
from faithsum.models.decode_settings import DecodeSettings
from faithsum.preprocessing.pairs import map_corpus
from faithsum.preprocessing.records import MappedPair
from faithsum.preprocessing.settings import ModelSettings
from faithsum.storage.artifacts import read_records, write_records
from faithsum.training.data_order import iterate_epoch_steps

_DOCUMENT_TEMPLATE = (
    "Mary Smith sold boat {index:07} to a club on the far side of the lake . She said that the price had been "
    "fair , and that the money would go into a new roof for the old shed by the water ."
)


def _write_table(path: Path, row_count: int) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["document", "summary"])
        writer.writerows(
            [_DOCUMENT_TEMPLATE.format(index=index), f"Smith sold boat {index}."] for index in range(row_count)
        )


def _write_annotations(directory: Path) -> None:
    """Write one fixed annotation per document, since all have the same word offsets and need no CoreNLP."""
    starts, ends = zip(*(word.span() for word in re.finditer(r"\S+", _DOCUMENT_TEMPLATE.format(index=0))), strict=True)
    attributes = ("FEMALE", "SINGULAR", "ANIMATE")
    chain = (Mention(0, 2, 1, "PROPER", *attributes), Mention(16, 17, 16, "PRONOMINAL", *attributes))
    common_fields = (starts, ends, (16, len(starts)), (Name(0, 2, "PERSON"),), (chain,))
    for split in ("train", "validation"):
        examples = read_records(directory / "corpus" / split, Example)
        write_records(
            directory / "annotated" / split,
            Annotation,
            (Annotation(example.id, *common_fields) for example in examples),
        )


def read_table(directory: Path) -> None:
    prepare_corpus(
        DataSettings(path=str(directory / "news.csv"), validation_share=0.001, test_share=0.001), directory / "corpus"
    )


def map_words(directory: Path) -> None:
    map_corpus(
        directory / "corpus", directory / "annotated", directory / "mapped", ModelSettings(), DecodeSettings(), None
    )


def read_epoch(directory: Path) -> None:
    for _ in iterate_epoch_steps(
        directory / "mapped" / "train", MappedPair, lambda pair: len(pair.source), 16, seed=0, epoch=0
    ):
        pass


def _measure_step(step: Callable[[Path], None], directory: Path) -> str:
    start = time.process_time()
    step(directory)
    return f"{time.process_time() - start:.1f} CPU seconds, peak {1024 * measure_peak_gigabytes():.0f} MB"


def main(rows: int = 300_000) -> None:
    """Read a table, map it and read one training epoch, at a tenth of `rows` and at `rows`."""
    for row_count in (rows // 10, rows):
        with TemporaryDirectory() as temporary_directory:
            directory = Path(temporary_directory)
            _write_table(directory / "news.csv", row_count)
            for step in (read_table, map_words, read_epoch):
                print(
                    f"{row_count:,} rows, {step.__name__}: {run_in_subprocess(_measure_step, step, directory)}",
                    flush=True,
                )
                if step is read_table:
                    _write_annotations(directory)


if __name__ == "__main__":
    typer.run(main)
