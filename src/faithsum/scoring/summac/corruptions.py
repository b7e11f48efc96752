"""Edits that make a true sentence false, of the FactCC types that SummaC-Conv was trained on."""

import re
from collections.abc import Iterator
from random import Random

from faithsum.text.names import INNER_TITLE_CASE_RUN, TITLE_CASE_RUN
from faithsum.text.pronouns import swap_pronoun_gender

# A match in the claim, and its replacement.
_Edit = tuple[re.Match[str], str]

_NUMBER = re.compile(r"\b\d+(?:[.,]\d+)*\b")
_PRONOUN = re.compile(r"\b(?:he|she|his|him|himself)\b", re.IGNORECASE)
_AUXILIARY = re.compile(r"\b(is|are|was|were|will|would|could|should|(?:has|have|had)(?= been))\b(?!['’])( not\b)?")


def _generate_name_edits(claim: str, document: str) -> Iterator[_Edit]:
    document_names = dict.fromkeys(INNER_TITLE_CASE_RUN.findall(document))
    replacements = [name for name in document_names if not any(word in claim for word in name.split())]
    for match in TITLE_CASE_RUN.finditer(claim):
        if match.group() in document_names:
            yield from ((match, replacement) for replacement in replacements)


def _generate_number_edits(claim: str, document: str) -> Iterator[_Edit]:
    replacements = [number for number in dict.fromkeys(_NUMBER.findall(document)) if number not in claim]
    return ((match, replacement) for match in _NUMBER.finditer(claim) for replacement in replacements)


def _generate_pronoun_edits(claim: str) -> Iterator[_Edit]:
    return ((match, swap_pronoun_gender(match[0])) for match in _PRONOUN.finditer(claim))


def _generate_negation_edits(claim: str) -> Iterator[_Edit]:
    return ((match, match[1] if match[2] else f"{match[1]} not") for match in _AUXILIARY.finditer(claim))


def corrupt_claim(claim: str, document: str, random_generator: Random) -> str | None:
    """Replace one name, number or pronoun of a claim, or add or remove one negation.

    Args:
        claim: A true sentence.
        document: The source of replacement names and numbers.
        random_generator: Selects uniformly among the applicable edit types, and then among that type's edits.

    Returns:
        The corrupted claim, or None if no edit applies.
    """
    edit_groups = (
        _generate_name_edits(claim, document),
        _generate_number_edits(claim, document),
        _generate_pronoun_edits(claim),
        _generate_negation_edits(claim),
    )
    nonempty_groups = [edits for edits in map(list, edit_groups) if edits]
    if not nonempty_groups:
        return None
    match, replacement = random_generator.choice(random_generator.choice(nonempty_groups))
    return claim[: match.start()] + replacement + claim[match.end() :]
