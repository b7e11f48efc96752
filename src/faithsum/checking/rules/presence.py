"""Rules for names, numbers and times that do not occur in the article as the summary writes them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from rapidfuzz import process
from rapidfuzz.distance import OSA

from faithsum.checking.article import Article
from faithsum.checking.claims import Claim, SuspectedError
from faithsum.checking.mentions import NAMES, Mention
from faithsum.text import lexicon
from faithsum.text.words import Word

_DEMONYM_SUFFIX = re.compile(r"(?<=\w{4})(?:ians?|ans?|ese|ish|ern|ia|is|[aeiys])$")
# Above these entailment log-odds, the article implies what it does not state, such as a count of people.
_MIN_INFERRED_LOG_ODDS = 2.0
_NON_NAME_WORDS = lexicon.TITLES | lexicon.WEEKDAYS
_WORDS_BEFORE_DATE = frozenset({"on", "in", "by", "since", "until", "last", "next", "this", "every", "early", "late"})
_DATE_PREFIXES = frozenset(name[:length] for name in lexicon.MONTHS | lexicon.WEEKDAYS for length in (3, 4, 5, 9))


def _has_variant_form(word: Word, article: Article) -> bool:
    """Return whether the article has `word` as a plural, an abbreviation, an alias or a demonym."""
    if word.stem in article.inverted_index or (2 <= len(word.key) <= 5 and word.key in article.initials):
        return True
    names = article.name_keys
    if any(word.key in group and names.keys() & group for group in lexicon.ALIASES):
        return True
    root = _DEMONYM_SUFFIX.sub("", word.key)
    return any(root == _DEMONYM_SUFFIX.sub("", key) for key in names if key[:4] == root[:4])


def _find_absent_words(mention: Mention, article: Article) -> list[Word]:
    absent_words = [word for word in mention.words if word.key not in article.word_positions and len(word.key) > 1]
    if "".join(mention.keys) in article.word_positions:
        return []
    if mention.category == "person":
        return absent_words
    initials = "".join(key[:1] for key in mention.keys)
    if len(initials) > 1 and (article.get_usual_form(initials) or "").isupper():
        return []
    if len(mention.words) > 1:
        absent_words = [word for word in absent_words if word.key not in lexicon.GENERIC_NAME_WORDS]
    return [word for word in absent_words if not _has_variant_form(word, article)]


def _find_correct_spelling(word: Word, mention: Mention, article: Article) -> str | None:
    """Return a name within edit distance 2, or 1 for a short name, since distinct short names are often that close."""
    effective_length = len(word.key) - (2 if mention.category == "place" else 0)
    if effective_length < 4:
        return None
    candidates = [key for key in article.name_keys if key[0] == word.key[0] and key not in mention.keys]
    closest_match = process.extractOne(
        word.key, candidates, scorer=OSA.distance, score_cutoff=1 if effective_length < 7 else 2
    )
    return closest_match[0] if closest_match else None


def _find_adjacent_name_words(key: str, offset: int, article: Article) -> Iterator[tuple[int, Word, Word]]:
    """Yield (sentence index, left word, right word) where a name word precedes (-1) or follows (+1) `key`."""
    for sentence_index, position in article.word_positions.get(key, ()):
        words, left_position = article.sentences[sentence_index].words, min(position, position + offset)
        adjacent_key = words[position + offset].key if 0 <= left_position < len(words) - 1 else ""
        if adjacent_key in article.name_keys and adjacent_key not in _NON_NAME_WORDS:
            left, right = words[left_position : left_position + 2]
            if article.sentences[sentence_index].get_text(left.end, right.start).isspace():
                yield sentence_index, left, right


def _is_same_name(left: Word, right: Word, article: Article) -> bool:
    """Return whether the words co-occur closely enough, allowing for middle names and for "Ann and Bob Lee"."""
    right_positions = set(article.word_positions.get(right.key, ()))
    left_positions = article.word_positions.get(left.key, ())
    return any(
        (sentence_index, position + offset) in right_positions
        for sentence_index, position in left_positions
        for offset in (1, 2, 3, -1)
    )


def _is_bare_given_name(word: Word, article: Article) -> bool:
    """Return whether the article has the name only on its own, as for a relative who shares another's surname."""
    return word.key in article.name_keys and not any(
        any(_find_adjacent_name_words(word.key, offset, article)) for offset in (-1, 1)
    )


def _find_wrong_name_part(mention: Mention, article: Article) -> SuspectedError | None:
    """Find a given name or surname that differs from the article's. "Chris" matches "Christopher"."""
    for left, right in pairwise(mention.words):
        if _is_same_name(left, right, article) or len(left.key) == 1 or _is_bare_given_name(left, article):
            continue
        article_names = [
            *_find_adjacent_name_words(right.key, -1, article),
            *_find_adjacent_name_words(left.key, 1, article),
        ]
        if any(
            surname.key == right.key and given_name.key[:3] == left.key[:3] for _, given_name, surname in article_names
        ):
            return None
        for sentence_index, given_name, surname in article_names:
            return SuspectedError(mention, "wrong_entity", sentence_index, f"{given_name.text} {surname.text}")
    return None


def _is_short_form(word: Word, mention: Mention, article: Article) -> bool:
    given_names = (given_name.key for _, given_name, _ in _find_adjacent_name_words(mention.keys[-1], -1, article))
    return any(len(word.key) > 2 and (key.startswith(word.key) or word.key.startswith(key)) for key in given_names)


def _find_name_error(claim: Claim, mention: Mention, article: Article) -> SuspectedError | None:
    absent_words = [word for word in _find_absent_words(mention, article) if not _is_short_form(word, mention, article)]
    corrected_keys = {word: _find_correct_spelling(word, mention, article) for word in absent_words}
    if absent_words and all(corrected_keys.values()):
        forms = [article.get_usual_form(corrected_keys.get(word) or word.key) or word.text for word in mention.words]
        return SuspectedError(
            mention, "misspelling", article.word_positions[corrected_keys[absent_words[0]] or ""][0][0], " ".join(forms)
        )
    # The article may have a child's given name alone, and the surname only with a parent.
    is_inferred = not absent_words and claim.entailment_log_odds > _MIN_INFERRED_LOG_ODDS
    if mention.category == "person" and not is_inferred and (error := _find_wrong_name_part(mention, article)):
        return error
    return SuspectedError(mention, "extrinsic_entity", claim.main_source_index) if absent_words else None


def _has_abbreviated_date(key: str, article: Article) -> bool:
    """Return whether the article abbreviates a weekday or month in a date: "on Sun" or "Jan. 5", but not "the Sun"."""
    for abbreviation in {key[:3], key[:4], key[:5]} & article.name_keys.keys():
        for sentence_index, position in article.word_positions[abbreviation]:
            sentence = article.sentences[sentence_index]
            keys = ["", *(word.key for word in sentence.words), ""]
            previous_key, next_key = keys[position], keys[position + 2]
            has_date_neighbor = any(
                neighbor[:1].isdigit() or neighbor in _DATE_PREFIXES for neighbor in (previous_key, next_key)
            )
            starts_name = article.is_proper_noun(next_key) and next_key not in _DATE_PREFIXES
            if previous_key != "the" and not starts_name and (has_date_neighbor or previous_key in _WORDS_BEFORE_DATE):
                return True
    return False


def _has_number_or_time(mention: Mention, article: Article) -> bool:
    if mention.quantity is not None:
        return mention.quantity.is_consistent_with(article.numbers)
    if len(mention.keys) == 2:
        return mention.keys in article.inverted_index
    return mention.keys[0] in article.word_positions or _has_abbreviated_date(mention.keys[0], article)


def _is_inferable(mention: Mention) -> bool:
    return mention.quantity.value <= 12 if mention.quantity else len(mention.words) == 2


def find_presence_errors(claim: Claim, article: Article) -> Iterator[SuspectedError]:
    """Look up each name, number and time of a claim in the article.

    Args:
        claim: A sentence of a summary. If it is clearly entailed, a small count or a relative date may be absent.
        article: The indexed source document.

    Yields:
        One error for each mention that is absent, misspelled or combined with another name.
    """
    for mention in claim.mentions:
        if mention.category in NAMES:
            if error := _find_name_error(claim, mention, article):
                yield error
        elif mention.category != "pronoun" and not _has_number_or_time(mention, article):
            if claim.entailment_log_odds > _MIN_INFERRED_LOG_ODDS and _is_inferable(mention):
                continue
            yield SuspectedError(
                mention, "wrong_time" if mention.category == "time" else "wrong_number", claim.main_source_index
            )
