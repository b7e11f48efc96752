"""A rule for a person who is given the predicate of a relative or an associate. NLI models tend to accept this.

An example is "Lee was arrested", from "The son of Lee was arrested" or "Lee's son was arrested".
"""

from collections.abc import Iterator, Sequence

from faithsum.checking.article import Article
from faithsum.checking.claims import Claim, SuspectedError
from faithsum.checking.mentions import Mention
from faithsum.text import lexicon
from faithsum.text.names import is_capitalized
from faithsum.text.words import Word

_AUXILIARIES = frozenset({"is", "was", "are", "were", "has", "have", "had", "been", "being", "be", "will", "also"})
_PERSON_NOUNS = (
    lexicon.MALE_NOUNS
    | lexicon.FEMALE_NOUNS
    | lexicon.PERSON_NOUNS
    | lexicon.TITLES
    | {"family", "children", "cousin", "sibling", "spouse", "twin", "colleague", "neighbour", "ally", "attorney"}
    | {"bodyguard", "chauffeur", "nanny", "councillor"}
)
_NAME_MODIFIERS = frozenset({"the", "former", "late", "ex"})
_PREPOSITIONS = frozenset({"of", "for"})
_MAX_POSSESSED_WORDS = 4


def _is_person_noun(word: Word) -> bool:
    singular = word.key.removesuffix("s")
    has_person_suffix = word.is_content and word.text.islower() and singular.endswith(lexicon.PERSON_ENDINGS)
    return word.key in _PERSON_NOUNS or singular in _PERSON_NOUNS or has_person_suffix


def _find_predicate(words: Sequence[Word], start: int) -> str | None:
    """Return the stem of the first word from `start` that is no auxiliary or age, if it may be a main verb."""
    word = next((word for word in words[start:] if word.key not in _AUXILIARIES and not word.key.isdecimal()), None)
    return word.stem if word and word.is_content and word.text.islower() else None


def _find_head_noun(words: Sequence[Word], name_start: int) -> Word | None:
    """Return "son" in "the son of former England captain Ann Lee". "Mayor of Leeds Ann Lee" is an apposition."""
    has_occupation = False
    for position in range(name_start - 1, 0, -1):
        word = words[position]
        if word.key in _PREPOSITIONS:
            return words[position - 1] if _is_person_noun(words[position - 1]) else None
        if _is_person_noun(word):
            has_occupation = has_occupation or word.text.islower()
        elif word.key not in _NAME_MODIFIERS and not (has_occupation and is_capitalized(word.text)):
            break
    return None


def _find_subjects(words: Sequence[Word], person: Mention, predicate: str) -> Iterator[Word | None]:
    """For each use of `predicate` after the name, yield the noun of its subject, or None if that is the person."""
    for position, word in enumerate(words):
        if word.key != person.keys[-1]:
            continue
        if _find_predicate(words, position + 1) == predicate:
            name_start = max(0, position + 1 - len(person.words))
            previous_word = words[max(0, name_start - 1)]
            omits_given_name = len(person.words) == 1 and name_start > 0 and is_capitalized(previous_word.text)
            has_full_name = words[name_start].key == person.keys[0]
            yield _find_head_noun(words, name_start - omits_given_name if has_full_name else position)
        elif position + 1 < len(words) and words[position + 1].key == "'s":
            for index, noun in enumerate(words[position + 2 : position + 2 + _MAX_POSSESSED_WORDS], position + 2):
                if not noun.is_content:
                    break
                if _is_person_noun(noun) and _find_predicate(words, index + 1) == predicate:
                    yield noun


def find_relation_errors(claim: Claim, article: Article) -> Iterator[SuspectedError]:
    """Find the people whose predicate in `claim` belongs, in its source sentences, only to someone related to them.

    Args:
        claim: A sentence of a summary.
        article: The indexed source document.

    Yields:
        One error for each such person.
    """
    stems = {word.stem for word in claim.words}
    for person in claim.mentions:
        predicate = _find_predicate(claim.words, person.end_word)
        if person.category != "person" or not predicate or _find_head_noun(claim.words, person.start_word):
            continue
        subjects = [
            (index, noun)
            for index in claim.source_sentence_indices
            for noun in _find_subjects(article.sentences[index].words, person, predicate)
        ]
        if subjects and all(noun and noun.stem not in stems for _, noun in subjects):
            yield SuspectedError(person, "wrong_entity", subjects[0][0])
