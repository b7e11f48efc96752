"""Inputs and timing for the rows of the GPU benchmark.

A row is a function from a `Workload` to a dictionary of named measurements.
"""

import json
import random
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import torch
from tokenizers import Tokenizer

import faithsum.corpus
from benchmarks.gpu.models import save_random_model, train_tokenizer
from benchmarks.harness import read_dataset
from faithsum.corpus.records import Example

# Log-normal word counts, which give CNN/DailyMail's mean of about 700 tokens after truncation to 1,024.
_LOG_MEAN_WORDS, _LOG_DEVIATION = 6.35, 0.5
_SYNTHETIC_ARTICLE_COUNT = 2048


def _build_synthetic_articles() -> list[Example]:
    """Extend each article of the embedded sample with paragraphs of the others, to news lengths."""
    paths = sorted((Path(faithsum.corpus.__file__).parent / "sample").glob("*.jsonl"))
    rows = [json.loads(line) for path in paths for line in path.read_text("utf-8").splitlines()]
    paragraphs = [paragraph for row in rows for paragraph in row["document"].splitlines()]
    generator, articles = random.Random(0), []
    for index in range(_SYNTHETIC_ARTICLE_COUNT):
        row, word_count = rows[index % len(rows)], generator.lognormvariate(_LOG_MEAN_WORDS, _LOG_DEVIATION)
        document = f"{row['document']}\n{generator.choice(paragraphs)}"
        while document.count(" ") < word_count:
            document += f"\n{generator.choice(paragraphs)}"
        articles.append(Example(f"synthetic-{index}", document, row["highlights"]))
    return articles


class Workload:
    """The articles and models that all rows share.

    Args:
        directory: An empty directory for checkpoints.
        data_directory: A directory of real corpora (see docs/performance.md), or None for synthetic articles.
        smoke: Whether to use toy sizes.
    """

    def __init__(self, directory: Path, data_directory: Path | None, *, smoke: bool) -> None:
        self.directory, self.data_directory, self.smoke = directory, data_directory, smoke

    @cached_property
    def _articles(self) -> list[Example]:
        if self.data_directory is None:
            return _build_synthetic_articles()
        rows = [
            row
            for split in ("train", "validation", "test")
            for row in read_dataset(self.data_directory, f"cnndm/{split}")
        ]
        random.Random(0).shuffle(rows)
        return [Example(**row) for row in rows]

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        articles = self._articles[:100] if self.smoke else self._articles
        return train_tokenizer((f"{article.document} {article.summary}" for article in articles), smoke=self.smoke)

    def load_articles(self, count: int, *, smoke_count: int) -> list[Example]:
        """Return the first `count` distinct articles, or the first `smoke_count` at toy size."""
        return self._articles[: smoke_count if self.smoke else count]

    def create_model(self, name: str) -> str:
        """Return the directory of a checkpoint with random weights, which is written on first use.

        Args:
            name: bart-base, bart-large-cnn, deberta-v3-base, deberta-v3-large or bert-base-ner.
        """
        if not (self.directory / name).exists():
            save_random_model(name, self._tokenizer, self.directory / name, smoke=self.smoke)
        return str(self.directory / name)


def synchronize_device() -> None:
    """Wait for all queued work, if there is a GPU."""
    if torch.cuda.is_available():
        torch.cuda.synchronize()


def measure_seconds(function: Callable[[], object]) -> float:
    """Return the wall time of one call, including the device work that it queued."""
    synchronize_device()
    start = time.perf_counter()
    function()
    synchronize_device()
    return time.perf_counter() - start
