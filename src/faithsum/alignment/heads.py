"""The modules that Figure 1 adds to BART. They take the encoder's states, and are used only in training."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from faithsum.alignment.batch import EntityBatch, Triplets
from faithsum.alignment.m3cnn import M3CNN
from faithsum.alignment.ranking import ComplExScore, CosineScore
from faithsum.alignment.settings import LossSettings, Method
from faithsum.alignment.spans import SpanHead
from faithsum.alignment.super_tokens import SuperNodes
from faithsum.annotation.records import MENTION_ATTRIBUTES


class TripletScores(NamedTuple):
    """One method's outputs for its triplets.

    Attributes:
        positive: The score of each entity with its positive, of shape (triplets,).
        negative: The score of each entity with its negative, of shape (triplets,).
        predicted_spans: The span head's token ranges, of shape (triplets, 2).
        gold_spans: The token ranges of the entities' referents, of shape (triplets, 2).
    """

    positive: Tensor
    negative: Tensor
    predicted_spans: Tensor
    gold_spans: Tensor


class _SharedStates(NamedTuple):
    """The inputs of both methods. Each tensor has the shape (rows, head width)."""

    words: Tensor
    mentions: Tensor
    entities: Tensor
    contexts: Tensor


def _build_mlp(input_width: int, output_width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(input_width, input_width), nn.GELU(), nn.Linear(input_width, output_width))


class SentenceAlignment(nn.Module):
    """The head of E-Sent (Section 3.3), which scores entities against sentences.

    Args:
        settings: The head width and the cosine scale.
        max_tokens: The maximum source length, which bounds the predicted spans.
    """

    def __init__(self, settings: LossSettings, max_tokens: int) -> None:
        super().__init__()
        self.sentences = M3CNN(settings.head_width)
        self.score = CosineScore(settings.cosine_scale)
        self.span = SpanHead(2 * settings.head_width, max_tokens)

    def forward(self, states: _SharedStates, batch: EntityBatch, triplets: Triplets) -> tuple[Tensor, Tensor, Tensor]:
        """Score each triplet, and predict its entity's span.

        Args:
            states: The states of the words, mentions, entities and contexts of `batch`.
            batch: The micro-batch's index tensors.
            triplets: Triplets whose positives and negatives index `batch.sentences`.

        Returns:
            The positive and the negative scores, of shape (triplets,), and the spans, of shape (triplets, 2).
        """
        sentences = self.sentences(states.words, batch.sentences)
        entities, contexts = (rows.index_select(0, triplets.entities) for rows in (states.entities, states.contexts))
        positives, negatives = (
            sentences.index_select(0, indices) for indices in (triplets.positives, triplets.negatives)
        )
        spans = self.span(torch.cat([entities, contexts], dim=-1))  # Appendix D.2.4
        return self.score(entities, positives), self.score(entities, negatives), spans


class ReferenceAlignment(nn.Module):
    """The head of E-Ref (Section 3.4), which scores entities against references, such as pronouns.

    Args:
        settings: The head width.
        max_tokens: The maximum source length, which bounds the predicted spans.
    """

    def __init__(self, settings: LossSettings, max_tokens: int) -> None:
        super().__init__()
        self.project = _build_mlp(settings.head_width, settings.head_width)
        self.score = ComplExScore(settings.head_width)
        self.span = SpanHead(3 * settings.head_width, max_tokens)

    def forward(self, states: _SharedStates, batch: EntityBatch, triplets: Triplets) -> tuple[Tensor, Tensor, Tensor]:
        """Score each triplet, and predict its entity's span.

        Args:
            states: The states of the words, mentions, entities and contexts of `batch`.
            batch: The micro-batch's index tensors.
            triplets: Triplets whose positives and negatives index `states.mentions`.

        Returns:
            The positive and the negative scores, of shape (triplets,), and the spans, of shape (triplets, 2).
        """
        mentions = self.project(states.mentions)
        referents = batch.referents[triplets.entities]
        entities, positives, negatives = (
            mentions.index_select(0, indices) for indices in (referents, triplets.positives, triplets.negatives)
        )
        spans = self.span(torch.cat([entities, positives, states.contexts.index_select(0, triplets.entities)], dim=-1))
        return self.score(entities, positives), self.score(entities, negatives), spans


class AlignmentHeads(nn.Module):
    """The shared word, mention and context encoders, and one head for each method.

    Args:
        model_width: The hidden size of the summarizer's encoder.
        max_tokens: The maximum source length, which bounds the predicted spans.
        methods: The methods to create heads for.
        settings: The head width and the cosine scale.
    """

    def __init__(self, model_width: int, max_tokens: int, methods: tuple[Method, ...], settings: LossSettings) -> None:
        super().__init__()
        width = settings.head_width
        self.reduce = nn.Sequential(nn.LayerNorm(model_width), _build_mlp(model_width, width))
        self.super_tokens = SuperNodes(width)
        self.mentions = SuperNodes(width)
        self.attributes = nn.ModuleList(nn.Embedding(len(values), width) for values in MENTION_ATTRIBUTES.values())
        self.context = M3CNN(width)
        head_types = {"sentence": SentenceAlignment, "reference": ReferenceAlignment}
        self.methods = nn.ModuleDict({method: head_types[method](settings, max_tokens) for method in methods})
        for weight in self.attributes.parameters():
            nn.init.normal_(weight, std=0.02)

    def forward(self, encoder_states: Tensor, batch: EntityBatch) -> dict[Method, TripletScores]:
        """Score the triplets of one micro-batch.

        Args:
            encoder_states: The packed output of the summarizer's encoder, of shape (source tokens, model width).
            batch: The micro-batch's index tensors.

        Returns:
            The scores of each method in `batch.triplets`.
        """
        words = self.super_tokens(self.reduce(encoder_states), batch.word_graph)
        mentions = self.mentions(words, batch.mention_graph)
        for embedding, values in zip(self.attributes, batch.attributes.unbind(1), strict=True):  # Appendix D.2.5
            mentions = mentions + embedding(values)
        entities = mentions.index_select(0, batch.referents)
        states = _SharedStates(words, mentions, entities, self.context(words, batch.contexts))
        return {
            method: TripletScores._make(
                (*self.methods[method](states, batch, triplets), batch.spans[triplets.entities])
            )
            for method, triplets in batch.triplets.items()
        }
