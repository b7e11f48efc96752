"""Super tokens (Appendix C) and mentions (Appendix D.2.3): a graph layer that aggregates nodes into super nodes."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.nn import GeneralConv

from faithsum.alignment.ragged import Indices, expand_ranges

MENTION_RADIUS_WORDS = 2
_DISTANCE_COUNT = 16
_DISTANCE_EMBEDDING_WIDTH = 32


class Graph(NamedTuple):
    """A bipartite graph from input nodes to super nodes: from tokens to words, or from words to mentions.

    Attributes:
        centers: The input node at the center of each super node, of shape (super nodes,).
        edges: Each edge's input node and super node, of shape (2, edges).
        distances: The input node's relative position for each edge, of shape (edges,).
    """

    centers: Tensor
    edges: Tensor
    distances: Tensor


def _build_graph(starts: Indices, ends: Indices, centers: Indices, origins: Indices) -> Graph:
    """Connect each range of input nodes to one super node, with distances counted from `origins`."""
    input_nodes, super_nodes = expand_ranges(starts, ends)
    distances = np.minimum(input_nodes - origins[super_nodes], _DISTANCE_COUNT - 1)
    return Graph(*map(torch.from_numpy, (centers, np.stack([input_nodes, super_nodes]), distances)))


def build_word_graph(start_tokens: Indices, end_tokens: Indices) -> Graph:
    """Connect all tokens of each word, including the first, to a super node centered on the first.

    Args:
        start_tokens: Each word's first token, of shape (words,).
        end_tokens: Each word's exclusive end token, of the same shape.

    Returns:
        The graph from tokens to words.
    """
    return _build_graph(start_tokens, end_tokens, start_tokens, start_tokens)


def build_mention_graph(start_words: Indices, end_words: Indices, head_words: Indices) -> Graph:
    """Connect each mention's words within `MENTION_RADIUS_WORDS` of its head to a super node centered on the head.

    Args:
        start_words: Each mention's first word, of shape (mentions,).
        end_words: Each mention's exclusive end word, of the same shape.
        head_words: Each mention's head word, of the same shape.

    Returns:
        The graph from words to mentions.
    """
    window_starts, window_ends = head_words - MENTION_RADIUS_WORDS, head_words + MENTION_RADIUS_WORDS + 1
    starts, ends = np.maximum(start_words, window_starts), np.minimum(end_words, window_ends)
    return _build_graph(starts, ends, head_words, window_starts)


class SuperNodes(nn.Module):
    """A graph convolution with distance embeddings as edge features.

    Args:
        width: The size of the input and output states.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.distances = nn.Embedding(_DISTANCE_COUNT, _DISTANCE_EMBEDDING_WIDTH)
        self.convolution = GeneralConv((width, width), width, in_edge_channels=_DISTANCE_EMBEDDING_WIDTH)
        # Given two widths, GeneralConv adds a linear map of the center's state. Eq. 29 adds that state unchanged.
        self.convolution.lin_self = nn.Identity()
        nn.init.normal_(self.distances.weight, std=0.1)

    def forward(self, input_states: Tensor, graph: Graph) -> Tensor:
        """Compute the super nodes' states (Eq. 27-29).

        Args:
            input_states: A tensor of shape (input nodes, width).
            graph: A graph whose input nodes index `input_states`.

        Returns:
            A tensor of shape (super nodes, width).
        """
        node_states = (input_states, input_states.index_select(0, graph.centers))
        return self.convolution(node_states, graph.edges, self.distances(graph.distances))
