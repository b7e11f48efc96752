"""The networks s2s_att, FTSum_c, FTSum_g, and FTSum_g with a pointer."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from faithsum.models.ftsum.attention import Attention, Memory
from faithsum.models.ftsum.encoders import BiGRU, FactEncoder
from faithsum.models.ftsum.settings import FTSumSettings
from faithsum.models.ftsum.vocabulary import PAD, UNK, SourceBatch

# Keeps the logarithm finite for a word that can be neither generated nor copied.
_MIN_PROBABILITY = 1e-30


class DecoderStep(NamedTuple):
    """The decoder's output after one word, for n beams or n positions of the headline.

    Attributes:
        state: Of shape (examples, n, state width).
        context: Of shape (examples, n, context width).
        gate: The mean weight of the sentence's context in Eq. 10, of shape (examples, n).
        weights: Attention over the sentence's words and then the facts' words, of shape (examples, n, words).
    """

    state: Tensor
    context: Tensor
    gate: Tensor
    weights: Tensor


class FTSum(nn.Module):
    """A GRU encoder-decoder that attends to a sentence and, except in s2s_att, to its facts.

    Args:
        variant: A `HeadlineVariant`.
        settings: Widths and the dropout rate.
        source_vocabulary_size: Row count of the source embedding table.
        target_vocabulary_size: Row count of the target embedding table.
    """

    def __init__(
        self, variant: str, settings: FTSumSettings, source_vocabulary_size: int, target_vocabulary_size: int
    ) -> None:
        super().__init__()
        self.uses_facts = variant != "s2s_att"
        self.has_gate = variant in ("ftsum_g", "ftsum_copy")
        self.has_pointer = variant == "ftsum_copy"
        embedding_width, state_width = settings.embedding_width, settings.state_width
        memory_width = 2 * state_width
        self._context_width = 2 * memory_width if variant == "ftsum_c" else memory_width
        self.dropout = nn.Dropout(settings.dropout)
        self.source_embedding = nn.Embedding(source_vocabulary_size, embedding_width, padding_idx=PAD)
        self.target_embedding = nn.Embedding(target_vocabulary_size, embedding_width, padding_idx=PAD)
        self.sentence_encoder = BiGRU(embedding_width, state_width)
        self.bridge = nn.Linear(memory_width, state_width)
        self.decoder = nn.GRUCell(embedding_width + self._context_width, state_width)
        self.readout = nn.Linear(embedding_width + self._context_width + state_width, state_width)
        self.output = nn.Linear(state_width, target_vocabulary_size)
        self.attentions = nn.ModuleList(Attention(state_width, memory_width) for _ in range(1 + self.uses_facts))
        if self.uses_facts:
            self.fact_encoder = FactEncoder(embedding_width, state_width)
        if self.has_gate:
            self.gate = nn.Linear(2 * memory_width, memory_width)
        if self.has_pointer:
            self.switch = nn.Linear(embedding_width + self._context_width + state_width, 3)
        for table in (self.source_embedding, self.target_embedding):
            nn.init.normal_(table.weight, std=0.3)  # Close to GloVe's standard deviation.

    def encode_source(self, source: SourceBatch) -> tuple[list[Memory], Tensor, Tensor]:
        """Run the encoders (Eq. 1-3).

        Args:
            source: The sentences and their facts.

        Returns:
            One memory per attention, and the decoder's initial state and context, each of shape (examples, 1, width).
        """
        states = self.sentence_encoder(self.dropout(self.source_embedding(source.sentence)), source.sentence_mask)
        encoded = [(states, source.sentence_mask, source.sentence_copy_ids)]
        if self.uses_facts:
            words = self.dropout(self.source_embedding(source.facts))
            facts = self.fact_encoder.encode_facts(words, source.fact_row_mask, source.fact_word_indices)
            encoded.append((facts, source.fact_mask, source.fact_copy_ids))
        memories = [attention.build_memory(*inputs) for attention, inputs in zip(self.attentions, encoded, strict=True)]  # type: ignore[operator]
        state = self.bridge(states.sum(1) / source.sentence_mask.sum(1, keepdim=True)).tanh()[:, None]
        return memories, state, state.new_zeros(len(state), 1, self._context_width)

    def embed_words(self, previous_ids: Tensor) -> Tensor:
        """Embed the decoder's input. A word copied from outside the vocabulary is embedded as <unk>.

        Args:
            previous_ids: Ids in the extended target vocabulary, of shape (examples, n).

        Returns:
            A tensor of shape (examples, n, embedding width).
        """
        known_ids = previous_ids.masked_fill(previous_ids >= self.target_embedding.num_embeddings, UNK)
        return self.dropout(self.target_embedding(known_ids))

    def run_decoder_step(
        self, embedding: Tensor, state: Tensor, context: Tensor, memories: list[Memory]
    ) -> DecoderStep:
        """Advance the decoder by one word (Eq. 4-10).

        Args:
            embedding: The previous word's embedding, of shape (examples, beams, embedding width).
            state: The previous state, of shape (examples, beams, state width).
            context: The previous context, of shape (examples, beams, context width).
            memories: The encoders' output.

        Returns:
            The new state, context, gate and attention weights.
        """
        state = self.decoder(torch.cat([embedding, context], -1).flatten(0, 1), state.flatten(0, 1)).view_as(state)
        attended = [attention(state, memory) for attention, memory in zip(self.attentions, memories, strict=True)]
        context, weights = (torch.cat(parts, -1) for parts in zip(*attended, strict=True))  # Eq. 8
        if not self.has_gate:
            return DecoderStep(state, context, torch.ones_like(state[..., 0]), weights)
        gate = self.gate(context).sigmoid()  # Eq. 9
        return DecoderStep(state, gate * attended[0][0] + (1 - gate) * attended[1][0], gate.mean(-1), weights)  # Eq. 10

    def run_teacher_forcing(
        self, source: SourceBatch, previous_ids: Tensor
    ) -> tuple[Tensor, DecoderStep, list[Memory]]:
        """Run the encoders, and the decoder on given inputs.

        Args:
            source: The sentences and their facts.
            previous_ids: The decoder's input, of shape (examples, positions).

        Returns:
            The embeddings of `previous_ids`, the decoder's output at each position, and the memories.
        """
        memories, state, context = self.encode_source(source)
        embeddings, steps = self.embed_words(previous_ids), []
        for embedding in embeddings.split(1, dim=1):
            steps.append(self.run_decoder_step(embedding, state, context, memories))
            state, context = steps[-1].state, steps[-1].context
        return embeddings, DecoderStep._make(torch.cat(column, 1) for column in zip(*steps, strict=True)), memories

    def compute_log_probs(
        self, embedding: Tensor, step: DecoderStep, memories: list[Memory], extra_word_count: int
    ) -> Tensor:
        """Compute the next word's distribution (Eq. 11-12).

        Args:
            embedding: The previous word's embedding, of shape (examples, n, embedding width).
            step: The decoder's output for that word.
            memories: The encoders' output.
            extra_word_count: The maximum number of out-of-vocabulary words per example. Only a pointer uses it.

        Returns:
            fp32 log-probabilities of shape (examples, n, vocabulary), with `extra_word_count` more columns if the model
            has a pointer.
        """
        features = torch.cat([embedding, step.context, step.state], -1)
        logits = self.output(self.dropout(self.readout(features))).float()
        if not self.has_pointer:
            return logits.log_softmax(-1)
        generation_prob, copy_probs, copy_ids = self._compute_pointer(features, step, memories)
        probabilities = nn.functional.pad(generation_prob * logits.softmax(-1), (0, extra_word_count))
        return (
            probabilities.scatter_add(-1, copy_ids.expand_as(copy_probs), copy_probs).clamp(min=_MIN_PROBABILITY).log()
        )

    def compute_label_log_probs(
        self, embedding: Tensor, step: DecoderStep, memories: list[Memory], labels: Tensor, scored_indices: Tensor
    ) -> Tensor:
        """Compute only the labels' log-probabilities, which is far cheaper than the full distributions.

        Args:
            embedding: The previous words' embeddings, of shape (examples, n, embedding width).
            step: The decoder's output for those words.
            memories: The encoders' output.
            labels: Ids in the extended target vocabulary, of shape (examples, n).
            scored_indices: Indices into the flattened `labels`, of shape (scored labels,).

        Returns:
            An fp32 tensor of shape (scored labels,).
        """
        features = torch.cat([embedding, step.context, step.state], -1)
        scored_features = features.flatten(0, 1).index_select(0, scored_indices)
        logits = self.output(self.dropout(self.readout(scored_features))).float()
        label_ids, vocabulary_size = labels.flatten()[scored_indices], logits.shape[-1]
        vocabulary_log_probs = -nn.functional.cross_entropy(
            logits, label_ids.clamp(max=vocabulary_size - 1), reduction="none"
        )
        if not self.has_pointer:
            return vocabulary_log_probs
        generation_prob, copy_probs, copy_ids = self._compute_pointer(features, step, memories)
        label_copy_probs = (
            (copy_probs * (copy_ids == labels[..., None])).sum(-1).flatten().index_select(0, scored_indices)
        )
        generation_prob = generation_prob.flatten().index_select(0, scored_indices)
        label_generation_probs = generation_prob * vocabulary_log_probs.exp() * (label_ids < vocabulary_size)
        return (label_generation_probs + label_copy_probs).clamp(min=_MIN_PROBABILITY).log()

    def _compute_pointer(
        self, features: Tensor, step: DecoderStep, memories: list[Memory]
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the probability of generating, that of copying each source word, and those words' target ids."""
        sentence, facts = memories
        generation_logit, sentence_logit, fact_logit = self.switch(features).float().split(1, -1)
        fact_logit = fact_logit.masked_fill(~facts.mask.any(-1)[:, None, None], -torch.inf)
        switch_probs = torch.cat([generation_logit, sentence_logit, fact_logit], -1).softmax(-1)
        generation_prob, sentence_prob, fact_prob = switch_probs.split(1, -1)
        sentence_weights, fact_weights = step.weights.split([sentence.mask.shape[1], facts.mask.shape[1]], -1)
        copy_probs = torch.cat([sentence_prob * sentence_weights, fact_prob * fact_weights], -1)
        return generation_prob, copy_probs, torch.cat([sentence.copy_ids, facts.copy_ids], -1)[:, None]
