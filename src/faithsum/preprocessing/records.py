"""The records of the map and swap stages. All ranges are half-open."""

from dataclasses import dataclass
from typing import Literal

from faithsum.text.sentences import Span


@dataclass(frozen=True, slots=True)
class Swap:
    """A reference in which one entity is replaced with a wrong one.

    Attributes:
        kind: The type of the replaced entity.
        text: The modified reference.
        true: The span of the replaced name in the document, or None for a pronoun.
        decoy: The span of the distractor name in the document, or None for a pronoun.
    """

    kind: Literal["name", "pronoun"]
    text: str
    true: Span | None
    decoy: Span | None


@dataclass(frozen=True, slots=True)
class ProbeItem:
    """A test example with the swaps of its reference.

    Attributes:
        id: The example's id.
        document: The whole document.
        reference: The unmodified reference summary.
        swaps: The modified references, which may be none.
        failure: The reason why CoreNLP gave no annotation, or None.
    """

    id: str
    document: str
    reference: str
    swaps: tuple[Swap, ...]
    failure: str | None


@dataclass(frozen=True, slots=True)
class MappedPair:
    """A training pair as token ids, with its entities in flat columns that can be batched without a loop.

    Mentions are grouped by entity, and each group starts with the referent.

    Attributes:
        id: The example's id.
        source: The document's token ids.
        target: The reference's token ids.
        word_start_tokens: The index in `source` of each word's first token.
        word_end_tokens: The index in `source` after each word's last token.
        sentence_end_words: The index after each sentence's last word.
        mention_entities: Each mention's entity index.
        mention_start_words: The index of each mention's first word.
        mention_end_words: The index after each mention's last word.
        mention_head_words: The index of each mention's head word.
        mention_attributes: Four values per mention, which are indices into the tuples of `ATTRIBUTES`.
        grounded_target: The target without the given names that the source lacks, or empty if there are none.
        unsupported_tokens: The indices in `grounded_target`, or in `target` if that is empty, of the tokens of the
            remaining names and numbers that the source lacks.
    """

    id: str
    source: tuple[int, ...]
    target: tuple[int, ...]
    word_start_tokens: tuple[int, ...]
    word_end_tokens: tuple[int, ...]
    sentence_end_words: tuple[int, ...]
    mention_entities: tuple[int, ...]
    mention_start_words: tuple[int, ...]
    mention_end_words: tuple[int, ...]
    mention_head_words: tuple[int, ...]
    mention_attributes: tuple[int, ...]
    grounded_target: tuple[int, ...] = ()
    unsupported_tokens: tuple[int, ...] = ()
