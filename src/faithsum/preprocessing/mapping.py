"""Mapping of words to tokens through character offsets, and of chains to entities (Appendix D.2.6)."""

from collections.abc import Iterator, Sequence

import numpy as np

from faithsum.annotation.records import MENTION_ATTRIBUTES, Annotation, Mention
from faithsum.models.tokenizer import Tokens
from faithsum.preprocessing.records import MappedPair


def map_pair(annotation: Annotation, source: Tokens, target: Tokens) -> MappedPair:
    """Build a training pair from an annotation and the example's tokens.

    Args:
        annotation: The document's annotation.
        source: The document's tokens. If they are truncated, only the words and mentions that they cover are kept.
        target: The reference's tokens.

    Returns:
        The pair, without `grounded_target` and `unsupported_tokens`.
    """
    starts, ends = map_words_to_tokens(annotation, source)
    word_count = len(starts)
    sentence_ends = [end for end in annotation.sentence_end_words if end < word_count] + [word_count] * (word_count > 0)
    mentions = [
        (entity_index, mention)
        for entity_index, chain in enumerate(select_entity_chains(annotation, word_count))
        for mention in chain
    ]
    return MappedPair(
        id=annotation.id,
        source=tuple(source.ids),
        target=tuple(target.ids),
        word_start_tokens=tuple(starts),
        word_end_tokens=tuple(ends),
        sentence_end_words=tuple(sentence_ends),
        mention_entities=tuple(entity_index for entity_index, _ in mentions),
        mention_start_words=tuple(mention.start_word for _, mention in mentions),
        mention_end_words=tuple(mention.end_word for _, mention in mentions),
        mention_head_words=tuple(mention.head_word for _, mention in mentions),
        mention_attributes=tuple(
            values.index(getattr(mention, name))
            for _, mention in mentions
            for name, values in MENTION_ATTRIBUTES.items()
        ),
    )


def map_words_to_tokens(annotation: Annotation, source: Tokens) -> tuple[list[int], list[int]]:
    """Map each word that the tokens cover completely to the tokens that overlap it.

    Args:
        annotation: The document's annotation.
        source: The document's tokens, which may be truncated.

    Returns:
        The start indices and the end indices of the words' half-open token ranges.
    """
    offsets = np.array(source.offsets).reshape(-1, 2)
    (text_token_indices,) = np.nonzero(offsets[:, 1] > offsets[:, 0])
    if not len(text_token_indices):
        return [], []
    token_starts, token_ends = offsets[text_token_indices].T
    word_count = np.searchsorted(annotation.word_end_chars, token_ends[-1], side="right")
    first_tokens = np.searchsorted(token_ends, annotation.word_start_chars[:word_count], side="right")
    last_tokens = np.searchsorted(token_starts, annotation.word_end_chars[:word_count], side="left") - 1
    # A word that the tokenizer's normalization removed is mapped to the next token.
    first_tokens = np.minimum(first_tokens, len(text_token_indices) - 1)
    return text_token_indices[first_tokens].tolist(), (
        text_token_indices[np.maximum(first_tokens, last_tokens)] + 1
    ).tolist()


def select_entity_chains(annotation: Annotation, word_count: int) -> Iterator[Sequence[Mention]]:
    """Select the chains that contain a name and at least one other mention.

    Args:
        annotation: The document's annotation.
        word_count: The number of leading words in which a mention must lie.

    Yields:
        Each chain's mentions, starting with the referent: the first proper mention whose head is part of a name.
    """
    name_word_indices = {word for name in annotation.names for word in range(name.start_word, name.end_word)}
    for chain in annotation.chains:
        mentions = [mention for mention in chain if mention.end_word <= word_count]
        referent = next(
            (mention for mention in mentions if mention.kind == "PROPER" and mention.head_word in name_word_indices),
            None,
        )
        if referent and len(mentions) > 1:
            yield [referent, *(mention for mention in mentions if mention is not referent)]
