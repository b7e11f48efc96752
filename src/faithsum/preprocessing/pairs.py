"""Conversion of a corpus to training pairs, with the counts of Tables 8 and 9."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

from more_itertools import chunked

from faithsum.annotation.records import Annotation
from faithsum.corpus.records import Example
from faithsum.errors import FaithsumError
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.tokenizer import Tokenizer, Tokens
from faithsum.preprocessing.grounding import find_unsupported_words, remove_unsupported_given_names
from faithsum.preprocessing.mapping import map_pair
from faithsum.preprocessing.records import MappedPair
from faithsum.preprocessing.settings import ModelSettings
from faithsum.storage.artifacts import count_records, read_records, write_records

SECOND_STAGE = "second_stage"
_BATCH_SIZE = 256


class _PairMapper:
    """Maps the examples of each split, and accumulates the corpus's statistics."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.tokenizer = Tokenizer(settings.name, settings.max_source_tokens)
        self.dropped_counts: Counter[str] = Counter()
        self.truncated_counts: Counter[str] = Counter()
        self.target_length_counts: Counter[int] = Counter()
        # For each training pair, whether its source or its summary has a coreference chain.
        self.has_chain = {"source": bytearray(), "summary": bytearray()}

    def map_split(self, corpus_directory: Path, annotation_directory: Path, split: str) -> Iterator[MappedPair]:
        examples = read_records(corpus_directory / split, Example)
        annotations = read_records(annotation_directory / split, Annotation)
        for batch in chunked(zip(examples, annotations, strict=True), _BATCH_SIZE):
            sources = self.tokenizer.tokenize_sources([example.document for example, _ in batch])
            references = [example.summary for example, _ in batch]
            targets = self.tokenizer.tokenize_targets(references, self.settings.max_target_tokens)
            for (example, annotation), source, target in zip(batch, sources, targets, strict=True):
                if self.settings.drops_document(truncated=source.truncated):
                    self.dropped_counts[f"{split}_too_long"] += 1
                    continue
                self.truncated_counts[f"{split}_documents"] += source.truncated
                self.truncated_counts[f"{split}_summaries"] += target.truncated
                pair = map_pair(annotation, source, target)
                if split == "train":
                    self._record_statistics(pair, annotation)
                    pair = self._add_grounding(pair, example, annotation, source, target)
                yield pair

    def _add_grounding(
        self, pair: MappedPair, example: Example, annotation: Annotation, source: Tokens, target: Tokens
    ) -> MappedPair:
        """Add the fields that `dual_plus` trains on, using only the document prefix that the model reads."""
        document = example.document[: source.covered_chars]
        reference = remove_unsupported_given_names(document, example.summary, annotation)
        if reference != example.summary:
            (target,) = self.tokenizer.tokenize_targets([reference], self.settings.max_target_tokens)
            pair = replace(pair, grounded_target=tuple(target.ids))
        unsupported_tokens = (
            token_index
            for word in find_unsupported_words(document, reference)
            for token_index, (start, end) in enumerate(target.offsets)
            if start < word.end_char and word.start_char < end
        )
        return replace(pair, unsupported_tokens=tuple(unsupported_tokens))

    def _record_statistics(self, pair: MappedPair, annotation: Annotation) -> None:
        self.target_length_counts[len(pair.target)] += 1
        self.has_chain["source"].append(bool(pair.mention_entities))
        self.has_chain["summary"].append(annotation.summary_has_chain)


def map_corpus(
    corpus_directory: Path,
    annotation_directory: Path,
    output_directory: Path,
    settings: ModelSettings,
    decode_settings: DecodeSettings,
    second_stage: str | None,
) -> dict[str, Any]:
    """Write the `MappedPair` records of the training and validation splits, and of the optional second stage.

    Args:
        corpus_directory: The corpus, with one artifact of `Example` records per split.
        annotation_directory: The output of the annotate stage.
        output_directory: The directory in which to write one artifact per split.
        settings: The tokenizer, the token limits and the policy for long documents.
        decode_settings: The decoding settings, whose unset lengths are derived from the training targets.
        second_stage: "source" or "summary" to also write the training pairs with a chain in that text, or None.

    Returns:
        The pair counts by split, the counts of pairs with chains, of dropped and of truncated texts, and the
        resolved decoding settings.

    Raises:
        FaithsumError: If every document of a split is dropped, or no pair qualifies for the second stage.
    """
    mapper = _PairMapper(settings)
    pair_counts = {
        split: write_records(
            output_directory / split, MappedPair, mapper.map_split(corpus_directory, annotation_directory, split)
        )
        for split in ("train", "validation")
    }
    if not all(pair_counts.values()):
        raise FaithsumError(
            f"Every document of a split of {corpus_directory} is longer than {mapper.tokenizer.window} tokens. "
            'Set `model.long_documents` to "truncate".'
        )
    if second_stage:
        second_stage_pairs = compress(
            read_records(output_directory / "train", MappedPair), mapper.has_chain[second_stage]
        )
        pair_counts[SECOND_STAGE] = write_records(output_directory / SECOND_STAGE, MappedPair, second_stage_pairs)
        if not pair_counts[SECOND_STAGE]:
            raise FaithsumError(
                f"No training pair of {corpus_directory} has a chain in its {second_stage}, so the second stage is "
                "empty. Set the corpus's `second_stage` to null."
            )
    return {
        SECOND_STAGE: None,
        **pair_counts,
        "test": count_records(corpus_directory / "test"),
        "with_source_chains": sum(mapper.has_chain["source"]),
        # Summaries are annotated only if they select the second stage.
        "with_summary_chains": sum(mapper.has_chain["summary"]) if second_stage == "summary" else None,
        "dropped": dict(mapper.dropped_counts),
        "truncated": dict(mapper.truncated_counts),
        "decode": decode_settings.derive_lengths(mapper.target_length_counts).model_dump(),
    }
