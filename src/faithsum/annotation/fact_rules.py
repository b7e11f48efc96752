"""Fact descriptions from a sentence's OpenIE triples and dependency tree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from faithsum.annotation.fact_scopes import DependencyEdge, find_scopes

_PREDICATE_LABELS = frozenset({"nsubj", "nsubj:pass", "csubj", "csubj:pass", "obj"})
_MODIFIER_LABELS = frozenset({"amod", "nummod", "compound"})
_REPORTING_VERBS = frozenset({"said", "says", "say", "declared", "announced", "reported"})


@dataclass(frozen=True, slots=True)
class Fact:
    """A fact description.

    Attributes:
        words: Its words. OpenIE may add words that are not in the sentence, such as "is".
        positions: The indices of the sentence's words that it is derived from.
    """

    words: tuple[str, ...]
    positions: frozenset[int]


def extract_dependency_facts(words: Sequence[str], edges: Sequence[DependencyEdge]) -> list[Fact]:
    """Extract predicate and modifier tuples, and merge those that have a word in common.

    Modifiers without a predicate, as in "light trading", yield no fact.

    Args:
        words: The sentence's words.
        edges: Its dependency tree.

    Returns:
        The facts, each with its words in sentence order.
    """
    groups: list[set[int]] = []
    for edge in (edge for edge in edges if edge.label in _PREDICATE_LABELS | _MODIFIER_LABELS):
        pair = {edge.governor, edge.dependent}
        merged = pair.union(*(group for group in groups if group & pair))
        groups = [*(group for group in groups if not group & pair), merged]
    predicates = {edge.governor for edge in edges if edge.label in _PREDICATE_LABELS}
    return [
        Fact(tuple(words[position] for position in sorted(group)), frozenset(group))
        for group in groups
        if group & predicates
    ]


def remove_covered_facts(facts: Iterable[Fact]) -> list[Fact]:
    """Remove each fact whose words all occur in another fact.

    Args:
        facts: The facts of one sentence.

    Returns:
        The remaining facts, in sentence order.
    """
    facts_by_words: dict[frozenset[str], Fact] = {}
    for fact in sorted(facts, key=lambda fact: (-len(set(fact.words)), -len(fact.words), fact.words)):
        words = frozenset(fact.words)
        if not any(words <= covering_words for covering_words in facts_by_words):
            facts_by_words[words] = fact
    return sorted(facts_by_words.values(), key=lambda fact: (sorted(fact.positions), fact.words))


def build_fact_descriptions(
    words: Sequence[str], edges: Sequence[DependencyEdge], triples: Iterable[Fact], *, drop_bare_said: bool = False
) -> list[str]:
    """Combine a sentence's triples and dependency facts, and remove the covered ones.

    Each clause of `find_scopes` is one fact, which replaces every triple and tuple that has one of its words.

    Args:
        words: The sentence's words.
        edges: Its dependency tree.
        triples: Its OpenIE triples.
        drop_bare_said: Whether to discard facts that end in a reporting verb, such as "dealers said".

    Returns:
        Each fact as words joined by single spaces. The list may be empty.
    """
    scopes = find_scopes(words, edges)
    scoped_positions = {position for scope in scopes for position in scope.positions}
    unscoped_edges = [edge for edge in edges if scoped_positions.isdisjoint((edge.governor, edge.dependent))]
    facts = remove_covered_facts(
        [
            *(Fact(tuple(words[position] for position in scope.fact_positions), scope.positions) for scope in scopes),
            *(triple for triple in triples if scoped_positions.isdisjoint(triple.positions)),
            *extract_dependency_facts(words, unscoped_edges),
        ]
    )
    return [
        " ".join(fact.words) for fact in facts if not (drop_bare_said and fact.words[-1].lower() in _REPORTING_VERBS)
    ]
