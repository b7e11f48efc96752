import re

from hypothesis import given
from hypothesis import strategies as st

from faithsum.annotation.entities import create_name_processor
from faithsum.annotation.records import Annotation, Name
from faithsum.annotation.settings import ServerSettings
from faithsum.preprocessing.swaps import MAX_SWAPS, find_swaps

DOCUMENT = "Mary Smith thanked Tom Reed in Paris. Smith then flew to Berlin. The United Nations paid, said the UN."
LOCATION_NAMES = ["Ana", "Bo", "Cyril", "Dee"]
OPPOSITE_PRONOUNS = {"he": "she", "She": "He", "him": "her", "His": "Her", "himself": "herself", "herself": "himself"}


def test_names_are_swapped_within_their_type_and_form(corenlp):
    (annotation,) = create_name_processor(ServerSettings()).process_texts(corenlp, [DOCUMENT])

    def find_swap_texts(reference, prefix_length=1000):
        return {swap.text for swap in find_swaps(DOCUMENT, reference, annotation, prefix_length)}

    assert find_swap_texts("Mary Smith left Paris.") == {"Tom Reed left Paris.", "Mary Smith left Berlin."}
    assert find_swap_texts("Smith says she won.") == {"Reed says she won.", "Smith says he won."}
    assert find_swap_texts("Rain in Paris.", prefix_length=DOCUMENT.index("Berlin")) == set()
    assert find_swap_texts("Mary Smith met Tom Reed, and the UN paid.") == set()
    assert find_swap_texts("Chef Anna Smith left.") == set()


@given(
    st.lists(st.sampled_from([*LOCATION_NAMES, *OPPOSITE_PRONOUNS, "her", "saw", "a.b", "(", "Ana-Bo"]), max_size=12)
)
def test_swaps_replace_one_word_with_a_distractor_or_the_opposite_pronoun(words):
    document, reference = " ".join(LOCATION_NAMES), " ".join(words)
    starts, ends = zip(*(word.span() for word in re.finditer(r"\S+", document)), strict=True)
    names = tuple(Name(index, index + 1, "LOCATION") for index in range(len(LOCATION_NAMES)))
    swaps = find_swaps(document, reference, Annotation("a", starts, ends, (len(names),), names), len(document))

    distractors = [name for name in LOCATION_NAMES if name not in reference]
    pronoun_count = sum(word in OPPOSITE_PRONOUNS for word in words)
    name_count = sum(word in LOCATION_NAMES for word in words)
    expected_count = min(MAX_SWAPS, pronoun_count + name_count * len(distractors))
    assert len({swap.text for swap in swaps}) == len(swaps) == expected_count
    for swap in swaps:
        ((old_word, new_word),) = [pair for pair in zip(words, swap.text.split(), strict=True) if pair[0] != pair[1]]
        if swap.kind == "pronoun":
            assert new_word == OPPOSITE_PRONOUNS[old_word]
        else:
            assert (old_word, new_word) == (swap.true.get_text(document), swap.decoy.get_text(document))
            assert new_word in distractors
