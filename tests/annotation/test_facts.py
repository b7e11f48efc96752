import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum.annotation.fact_rules import DependencyEdge, Fact, build_fact_descriptions, remove_covered_facts
from faithsum.annotation.facts import extract_facts
from faithsum.annotation.settings import FactSettings
from faithsum.text.headline_words import split_words

LONG_NAME_LIST = ", ".join(f"Anna Berg{chr(97 + index % 26)}{chr(97 + index // 26)}" for index in range(59))


def test_slides_example_triples_reduce_to_covering_triple():
    words = ["I", "saw", "a", "cat", "sitting", "on", "the", "desk"]
    triples = [
        Fact(tuple(words[position] for position in positions), frozenset(positions))
        for positions in ((0, 1, 3), (0, 1, 3, 4), (0, 1, 3, 4, 5, 7))
    ]
    assert build_fact_descriptions(words, [DependencyEdge(1, 0, "nsubj"), DependencyEdge(1, 3, "obj")], triples) == [
        "I saw cat sitting on desk"
    ]


def test_slides_example_parse_yields_two_facts():
    words = ["taiwan", "share", "prices", "opened", "lower", "tuesday", ",", "dealers", "said"]
    arcs = [
        (2, 0, "compound"),
        (2, 1, "compound"),
        (3, 2, "nsubj"),
        (5, 4, "amod"),
        (3, 5, "obj"),
        (8, 3, "ccomp"),
        (8, 6, "punct"),
        (8, 7, "nsubj"),
    ]
    edges = [DependencyEdge(*arc) for arc in arcs]
    assert build_fact_descriptions(words, edges, []) == ["taiwan share prices opened lower tuesday", "dealers said"]
    assert build_fact_descriptions(words, edges, [], drop_bare_said=True) == [
        "taiwan share prices opened lower tuesday"
    ]


@given(st.lists(st.lists(st.sampled_from("abcde"), min_size=1, max_size=4)))
def test_remove_covered_facts_keeps_exactly_maximal_word_sets(texts):
    actual = [
        frozenset(fact.words) for fact in remove_covered_facts(Fact(tuple(words), frozenset()) for words in texts)
    ]
    word_sets = set(map(frozenset, texts))
    assert sorted(actual, key=sorted) == sorted(
        (word_set for word_set in word_sets if not any(word_set < other_set for other_set in word_sets)), key=sorted
    )


def test_split_words_preserves_tokenized_text_and_splits_raw_text():
    tokenized = "at&t 's rock 'n' roll -lrb- #.# &amp; u.s. -rrb- did n't <unk> ."
    assert split_words(tokenized) == tokenized.split()
    assert split_words("“Ann didn’t pay $5,” UNK said.") == [
        '"',
        "Ann",
        "did",
        "n't",
        "pay",
        "$",
        "5",
        ",",
        '"',
        "<unk>",
        "said",
        ".",
    ]


@pytest.fixture(scope="module")
def extracted_facts(corenlp):
    texts = {
        "negated": "Marta Quill did not win the election.",
        "caseless": "the government closed the airport on friday .",
        "imperative": "Run!",
        "names": f"{LONG_NAME_LIST} and Tom Reed signed the letter.",
        "too_long": "word " * 3000,
        "empty": "",
    }
    # An OpenIE search that does not terminate would time out, and be reported as a failure.
    return dict(zip(texts, extract_facts(corenlp, FactSettings(), list(texts.values())), strict=True))


def test_facts_preserve_negation(extracted_facts):
    facts, _ = extracted_facts["negated"]
    assert facts and all("not win" in fact for fact in facts)


def test_lower_cased_text_has_facts(extracted_facts):
    assert any(fact.startswith("government closed airport") for fact in extracted_facts["caseless"][0])


def test_extraction_terminates_on_edge_cases(extracted_facts):
    assert extracted_facts["imperative"] == extracted_facts["empty"] == ([], None)
    assert extracted_facts["names"][1] is None and any("signed letter" in fact for fact in extracted_facts["names"][0])
    assert extracted_facts["too_long"] == ([], "long_sentence")
