"""Corruption of one entity of a reference, with another name of the document or a pronoun of the opposite gender."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

from faithsum.annotation.records import Annotation
from faithsum.preprocessing.records import Swap
from faithsum.text.names import follows_given_name
from faithsum.text.pronouns import swap_pronoun_gender
from faithsum.text.sentences import Span

MAX_SWAPS = 6
_MAX_DISTRACTORS_PER_NAME = 3

# "her" is excluded: the wrong one of "his" and "him" would be ungrammatical, and so trivial to reject.
_PRONOUN = re.compile(r"\b(?:he|she|him|his|himself|herself)\b", re.IGNORECASE)
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class _DocumentName:
    text: str
    label: str
    span: Span


def _collect_names(document: str, annotation: Annotation, prefix_length: int) -> list[_DocumentName]:
    """Return the first occurrence of each name and of each person's surname, by descending length."""
    names: dict[str, _DocumentName] = {}
    for name in annotation.names:
        end = annotation.word_end_chars[name.end_word - 1]
        start_words = [name.start_word, name.end_word - 1] if name.label == "PERSON" else [name.start_word]
        for span in (
            Span(annotation.word_start_chars[start_word], end) for start_word in start_words if end <= prefix_length
        ):
            if len(text := span.get_text(document)) > 1:
                names.setdefault(text, _DocumentName(text, name.label, span))
    return sorted(names.values(), key=lambda name: -len(name.text))


def _is_possible_alias(first: str, second: str) -> bool:
    """Return whether two names may denote one entity, such as Barca and Barcelona, or UN and United Nations."""
    first_prefixes, second_prefixes = ([word[:4] for word in _WORD.findall(text.lower())] for text in (first, second))
    initials = ["".join(word[0] for word in prefixes) for prefixes in (first_prefixes, second_prefixes)]
    return bool({*first_prefixes, initials[0]} & set(second_prefixes) or initials[1] in first_prefixes)


def _is_distractor(name: _DocumentName, candidate: _DocumentName, reference: str) -> bool:
    """Return whether `candidate` can replace `name` in `reference`."""
    has_same_form = candidate.label == name.label and (
        name.label != "PERSON" or (" " in candidate.text) == (" " in name.text)
    )
    # A distractor that is already in the reference would occur twice, and so be trivial to reject.
    return (
        has_same_form
        and candidate.text.split()[-1] not in reference
        and not _is_possible_alias(name.text, candidate.text)
    )


def _generate_name_swaps(
    names: list[_DocumentName], reference: str, random_generator: random.Random
) -> Iterator[list[Swap]]:
    if not names:
        return
    names_by_text = {name.text: name for name in names}
    for match in re.finditer(rf"(?<![\w-])(?:{'|'.join(map(re.escape, names_by_text))})(?![\w-])", reference):
        name = names_by_text[match[0]]
        # Replacing only a surname that follows a given name absent from the document would mix two names.
        if name.label == "PERSON" and " " not in name.text and follows_given_name(reference, match.start()):
            continue
        distractors = [candidate for candidate in names if _is_distractor(name, candidate, reference)]
        yield [
            Swap(
                "name",
                reference[: match.start()] + distractor.text + reference[match.end() :],
                name.span,
                distractor.span,
            )
            for distractor in random_generator.sample(distractors, min(len(distractors), _MAX_DISTRACTORS_PER_NAME))
        ]


def _generate_pronoun_swaps(reference: str) -> Iterator[list[Swap]]:
    for match in _PRONOUN.finditer(reference):
        replacement = swap_pronoun_gender(match[0])
        yield [Swap("pronoun", reference[: match.start()] + replacement + reference[match.end() :], None, None)]


def find_swaps(document: str, reference: str, annotation: Annotation, prefix_length: int) -> list[Swap]:
    """Sample variants of a reference that each have one wrong name or pronoun.

    Every replaceable position in the reference gets one swap before any gets a second.

    Args:
        document: The example's document.
        reference: Its reference summary.
        annotation: The document's names. Its `id` is the only seed of the sampling.
        prefix_length: The number of leading characters of `document` in which a name and its distractor must occur.

    Returns:
        At most `MAX_SWAPS` swaps.
    """
    random_generator = random.Random(annotation.id)
    swap_groups = [
        *_generate_name_swaps(_collect_names(document, annotation, prefix_length), reference, random_generator),
        *_generate_pronoun_swaps(reference),
    ]
    random_generator.shuffle(swap_groups)
    swaps = [
        swap for rank in range(_MAX_DISTRACTORS_PER_NAME) for group in swap_groups for swap in group[rank : rank + 1]
    ]
    return swaps[:MAX_SWAPS]
