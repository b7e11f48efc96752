"""The scopes of negation, modality, conditions and complement-taking words in a dependency tree.

Part of such a clause does not follow from it: "failed to pay" does not entail "pay", and "will not stop at Orlan" does
not entail "will not stop". The clause is therefore a fact only as a whole.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_CONDITIONAL_WORDS = frozenset({"if", "unless", "whether", "until", "provided", "assuming", "otherwise", "?"})
_OPERATOR_WORD = re.compile(
    r"not|n't|cannot|never|no|none|nobody|nothing|nowhere|neither|nor|or|without|except|instead|rather|few|hardly"
    r"|scarcely|barely|rarely|seldom|false(ly)?|untrue|wrongly|unlikely|alleged(ly)?|reportedly|supposedly|perhaps"
    r"|maybe|possibly|probably|den(y|ies|ied|ying)|refus(e|es|ed|ing)|fail(s|ed|ing)?"
)
_MODAL_VERBS = frozenset(
    {"may", "might", "can", "could", "will", "would", "shall", "should", "must", "ca", "wo", "'ll", "'d"}
)
# These qualify a predicate, as in "nearly died", but not a clause that has them in "nearly 200".
_APPROXIMATING_ADVERBS = frozenset({"almost", "nearly"})
# Words that present their clause as true. Any other verb or conjunction is assumed not to.
_ASSERTIVE_VERB = re.compile(
    r"says?|said|tells?|told|found|finds?|(announc|declar|stat|not)es?d?|(report|confirm|add|show|reveal)(s|ed)?"
)
_FACTIVE_CONJUNCTIONS = frozenset({"after", "because", "since", "as", "by", "while", "although", "though", "whereas"})
_SUBJECT_LABELS = frozenset({"nsubj", "nsubj:pass", "csubj", "csubj:pass", "expl"})


@dataclass(frozen=True, slots=True)
class DependencyEdge:
    """A dependency between two words of a sentence.

    Attributes:
        governor: The zero-based index of the head word.
        dependent: The zero-based index of the dependent word.
        label: The relation, such as "nsubj".
    """

    governor: int
    dependent: int
    label: str


@dataclass(frozen=True, slots=True)
class Scope:
    """A clause that is a fact only as a whole.

    Attributes:
        positions: The indices of all its words.
        fact_positions: The sorted indices of the words that state it, with the antecedent of a relative clause.
    """

    positions: frozenset[int]
    fact_positions: tuple[int, ...]


class _DependencyTree:
    def __init__(self, words: Sequence[str], edges: Sequence[DependencyEdge]) -> None:
        self._words = [word.lower() for word in words]
        self._child_edges: defaultdict[int, list[DependencyEdge]] = defaultdict(list)
        for edge in edges:
            self._child_edges[edge.governor].append(edge)

    def _get_dependents(self, head: int, *labels: str) -> list[int]:
        return [edge.dependent for edge in self._child_edges[head] if edge.label in labels]

    def _get_dependent_words(self, head: int, *labels: str) -> set[str]:
        return {self._words[position] for position in self._get_dependents(head, *labels)}

    def _has_subject(self, head: int) -> bool:
        return bool(self._get_dependents(head, *_SUBJECT_LABELS))

    def _is_asserted(self, edge: DependencyEdge) -> bool:
        """Return whether the dependent is true whenever its governor is."""
        marks = self._get_dependent_words(edge.dependent, "mark", "case")
        match edge.label.partition(":")[0]:
            case "ccomp":
                return marks <= {"that"} and bool(_ASSERTIVE_VERB.fullmatch(self._words[edge.governor]))
            case "advcl" if marks:
                return marks <= _FACTIVE_CONJUNCTIONS and self._words[edge.governor] not in ("long", "soon")
            case "advcl":  # With a subject, this may be an inverted condition: "had she signed".
                return not self._has_subject(edge.dependent)
            case "parataxis" | "dep" if self._has_subject(edge.dependent):  # An attribution: "prosecutors allege".
                return any(_ASSERTIVE_VERB.fullmatch(self._words[head]) for head in (edge.governor, edge.dependent))
            case "acl" if marks:
                return edge.label == "acl:relcl"
            case "conj":
                marks = self._get_dependent_words(edge.dependent, "mark")
                return not marks and not self._get_dependent_words(edge.dependent, "cc") & {"or", "nor"}
        return edge.label not in ("xcomp", "csubj", "csubj:pass")

    def _is_operator(self, edge: DependencyEdge) -> bool:
        word = self._words[edge.dependent]
        return (
            not self._is_asserted(edge)
            # The parser often mislabels a gerund complement, as in "acquitted of killing".
            or (word.endswith("ing") and self._words[edge.dependent - 1] in ("of", "from", "against"))
            or (edge.label == "aux" and word in _MODAL_VERBS)
            or (word in _APPROXIMATING_ADVERBS and self._has_subject(edge.governor))
        )

    def _collect_edges(self, head: int, excluded_edges: Sequence[DependencyEdge] | None) -> list[DependencyEdge]:
        """Return the edges below `head`, less the subtrees of `excluded_edges` or, with None, of asserted clauses."""
        edges, positions = [], [head]
        for position in positions:
            for edge in self._child_edges[position]:
                if not (self._is_asserted_clause(edge) if excluded_edges is None else edge in excluded_edges):
                    edges.append(edge)
                    positions.append(edge.dependent)
        return edges

    def _is_asserted_clause(self, edge: DependencyEdge) -> bool:
        return self._has_subject(edge.dependent) and self._is_asserted(edge)

    def _is_omitted(self, edge: DependencyEdge, head: int) -> bool:
        word, next_word = [*self._words[edge.dependent : edge.dependent + 2], ""][:2]
        return (
            (edge.label == "punct" and word != "?" and not any(map(str.isalnum, word)))
            or (edge.label == "det" and word in ("a", "an", "the") and next_word not in ("few", "little"))
            or (edge.governor == head and edge.label in ("cc", "mark") and word in ("and", "but", "that"))
        )

    def find_scopes(self, head: int, antecedent: Sequence[int] = ()) -> Iterator[Scope]:
        edges = self._collect_edges(head, None)
        positions = [head, *(edge.dependent for edge in edges)]
        words = {self._words[position] for position in positions}
        clause_edges = [
            edge for position in positions for edge in self._child_edges[position] if self._is_asserted_clause(edge)
        ]
        is_conditional = bool(words & _CONDITIONAL_WORDS) or any(
            edge.label == "advcl" and self._has_subject(edge.dependent) for edge in edges
        )
        if is_conditional or any(map(_OPERATOR_WORD.fullmatch, words)) or any(map(self._is_operator, edges)):
            # A coordinated clause is outside an operator's scope, but it may share a condition.
            clause_edges = [
                edge
                for edge in clause_edges
                if edge.governor == head and edge.label in ("conj", "parataxis") and not is_conditional
            ]
            edges = self._collect_edges(head, clause_edges)
            fact_positions = [
                *antecedent,
                head,
                *(edge.dependent for edge in edges if not self._is_omitted(edge, head)),
            ]
            yield Scope(frozenset({head, *(edge.dependent for edge in edges)}), tuple(sorted(fact_positions)))
        for edge in clause_edges:
            noun = [edge.governor, *self._get_dependents(edge.governor, "compound", "flat", "amod", "nummod")]
            yield from self.find_scopes(edge.dependent, noun if edge.label == "acl:relcl" else ())


def find_scopes(words: Sequence[str], edges: Sequence[DependencyEdge]) -> list[Scope]:
    """Find the clauses that are negated, modal or conditional, or that embed a clause without asserting it.

    Args:
        words: The sentence's words.
        edges: Its dependency tree.

    Returns:
        The scopes, whose `positions` are disjoint.
    """
    tree = _DependencyTree(words, edges)
    roots = {edge.governor for edge in edges} - {edge.dependent for edge in edges}
    return [scope for root in sorted(roots) for scope in tree.find_scopes(root)]
