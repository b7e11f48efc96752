"""A corpus of any size, made by repeating and varying real articles."""

import json
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

from benchmarks.harness import read_dataset
from faithsum.corpus.records import SPLITS, Example

_WORD = re.compile(r"[A-Za-z]+")
_CAPITALIZED_WORD = re.compile(r"\b[A-Z][a-z]{2,}\b")
_CONTENT_WORD = re.compile(r"\b[a-z]{5,}\b")
_SENTENCE = re.compile(r"[^.!?\n]+")


def read_source_examples(data_directory: Path, corpus: str) -> list[Example]:
    """Read every split of one corpus.

    Args:
        data_directory: The directory of real corpora.
        corpus: The name of a subdirectory that holds one gzipped JSON Lines file for each split.

    Returns:
        The examples of all splits.
    """
    rows = [row for split in SPLITS for row in read_dataset(data_directory, f"{corpus}/{split}")]
    return [Example(row["id"], row["document"], row["summary"]) for row in rows]


class ExampleGenerator:
    """Varies the source examples, so that neither a cache nor deduplication can skip a repeated one.

    Attributes:
        names: The words that the source documents capitalize and never write in lower case, sorted.
    """

    def __init__(self, source_examples: Sequence[Example], seed: int) -> None:
        self._source_examples = source_examples
        self._generator = random.Random(seed)
        words = {word for example in source_examples for word in _WORD.findall(example.document)}
        self._content_words = sorted(filter(_CONTENT_WORD.fullmatch, words))
        self._name_set = {word for word in words if _CAPITALIZED_WORD.fullmatch(word) and word.lower() not in words}
        self.names = sorted(self._name_set)

    def generate_examples(self, id_prefix: str, row_count: int) -> Iterator[Example]:
        """Cycle through the source examples, with new names and one replaced word in each sentence.

        Args:
            id_prefix: The start of each id. The row index follows it.
            row_count: The number of examples.

        Yields:
            Examples of the source's length. A name has the same replacement in a document and its summary.
        """
        for row_index, source in enumerate(islice(cycle(self._source_examples), row_count)):
            names = self._find_names(source.document)
            replacements = dict(zip(names, self._generator.choices(self.names, k=len(names)), strict=True))
            document, summary = (self._vary_text(text, replacements) for text in (source.document, source.summary))
            yield Example(f"{id_prefix}-{row_index}", document, summary)

    def perturb_summary(self, example: Example) -> str:
        """Create a synthetic system summary from the reference.

        Args:
            example: An example from `generate_examples`.

        Returns:
            The reference with one replaced word in each sentence, and one name replaced: equally often by
            one of the document's and by any name.
        """
        names, replacements = self._find_names(example.summary), {}
        if names and (document_names := self._find_names(example.document)):
            candidates = self._generator.choice((document_names, self.names))
            replacements[self._generator.choice(names)] = self._generator.choice(candidates)
        return self._vary_text(example.summary, replacements)

    def _find_names(self, text: str) -> list[str]:
        return sorted(self._name_set.intersection(_CAPITALIZED_WORD.findall(text)))

    def _vary_text(self, text: str, name_replacements: dict[str, str]) -> str:
        text = _CAPITALIZED_WORD.sub(lambda match: name_replacements.get(match[0], match[0]), text)
        return _SENTENCE.sub(
            lambda match: _CONTENT_WORD.sub(self._generator.choice(self._content_words), match[0], count=1), text
        )


def write_json_lines(path: Path, rows: Iterable[dict[str, str]]) -> None:
    """Stream rows into a JSON Lines file.

    Args:
        path: The file to write. Its directory is created.
        rows: One object for each line.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
