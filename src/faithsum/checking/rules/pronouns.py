"""Rules for pronouns that have no antecedent, or whose antecedent has the other gender."""

from collections.abc import Iterator, Sequence

from faithsum.checking.article import Article
from faithsum.checking.claims import Claim, SuspectedError
from faithsum.checking.mentions import Mention
from faithsum.text import lexicon
from faithsum.text.pronouns import swap_pronoun_gender
from faithsum.text.words import Word

_GENDERED_NOUNS = lexicon.MALE_NOUNS | lexicon.FEMALE_NOUNS
_GENDERED_WORDS = _GENDERED_NOUNS | lexicon.GENDERED_PRONOUNS
_MALE_WORDS = lexicon.MALE_NOUNS | lexicon.MALE_PRONOUNS
_OTHER_PERSON_NOUNS = lexicon.PERSON_NOUNS - {"old"}
_PERSON_NOUNS = _GENDERED_NOUNS | _OTHER_PERSON_NOUNS


def suggest_opposite_pronoun(claim: Claim, pronoun: Mention) -> str:
    """Swap a pronoun's gender, and keep its case and capitalization.

    Args:
        claim: A sentence of a summary.
        pronoun: One of its pronoun mentions.

    Returns:
        The pronoun of the other gender. "Her" becomes "his" or "him", depending on the next word.
    """
    if pronoun.keys == ("her",):
        next_words = claim.words[pronoun.end_word : pronoun.end_word + 1]
        is_possessive = any(
            word.is_content and claim.sentence.get_text(pronoun.end, word.start).isspace() for word in next_words
        )
        replacement = "his" if is_possessive or [word.key for word in next_words] == ["own"] else "him"
    else:
        replacement = swap_pronoun_gender(pronoun.keys[0])
    return replacement.title() if pronoun.words[0].text.istitle() else replacement


def is_quoted(claim: Claim, mention: Mention) -> bool:
    """Test whether a mention is inside quotation marks.

    Args:
        claim: A sentence of a summary.
        mention: One of its mentions.

    Returns:
        Whether a quotation is open at the start of `mention`.
    """
    prefix = claim.sentence.get_text(0, mention.start)
    open_quote_count = prefix.count("``") + prefix.count("“") - prefix.count("''") - prefix.count("”")
    return open_quote_count > 0 or prefix.count('"') % 2 == 1


def _is_possible_person(word: Word) -> bool:
    is_listed = word.key in _GENDERED_NOUNS or word.key in lexicon.PERSON_NOUNS or word.key in lexicon.TITLES
    return (
        is_listed
        or word.key == lexicon.UNKNOWN_WORD_KEY
        or (word.is_content and word.key.endswith(lexicon.PERSON_ENDINGS))
    )


def _is_dangling(pronoun: Mention, claims: Sequence[Claim]) -> bool:
    """Test a pronoun of `claims[-1]`. The name may follow it, as in "In her speech, Lee said"."""
    allows_cataphora = pronoun.start_word > 0 or pronoun.keys[0] not in ("he", "she")
    for claim in claims:
        for mention in claim.mentions:
            if mention.category == "person" and (mention.start < pronoun.start or allows_cataphora):
                return False
            if mention.category == "name" and mention.start < pronoun.start:
                return False
    return not any(_is_possible_person(word) for claim in claims for word in claim.words if word.start < pronoun.start)


def find_dangling_pronouns(claims: Sequence[Claim]) -> Iterator[SuspectedError]:
    """Test the first unquoted pronoun for an antecedent. Naming the person there would resolve the later ones too.

    Args:
        claims: The sentences of a summary.

    Yields:
        At most one error.
    """
    for claim_index, claim in enumerate(claims):
        for mention in claim.mentions:
            if mention.category == "pronoun" and not is_quoted(claim, mention):
                if _is_dangling(mention, claims[: claim_index + 1]):
                    yield SuspectedError(mention, "wrong_pronoun", claim.main_source_index)
                return


def _collect_genders(words: Sequence[Word]) -> set[bool]:
    """Return the genders that occur in `words`, with True for male."""
    return {word.key in _MALE_WORDS for word in words if word.key in _GENDERED_WORDS}


def find_gender_errors(claims: Sequence[Claim], article: Article) -> Iterator[SuspectedError]:
    """Find pronouns whose gender differs from that of the only person mentioned before them.

    Args:
        claims: The sentences of a summary.
        article: The indexed source document.

    Yields:
        One error per pronoun, with the other gender's pronoun as its suggestion.
    """
    previous_words: dict[str, Word] = {}
    surnames: set[str] = set()
    for claim in claims:
        for mention in claim.mentions:
            if mention.category == "person":
                surnames.add(mention.keys[-1])
            if mention.category != "pronoun" or is_quoted(claim, mention):
                continue
            preceding_words = [*previous_words.values(), *claim.words[: mention.start_word]]
            gendered_nouns = [word for word in preceding_words if word.key in _GENDERED_NOUNS]
            other_person_nouns = [word for word in preceding_words if word.key in _OTHER_PERSON_NOUNS]
            has_title = any(word.key in lexicon.TITLES for word in gendered_nouns)
            is_mismatch = _collect_genders(gendered_nouns) == {mention.keys[0] in lexicon.FEMALE_PRONOUNS}
            if (
                is_mismatch
                and not other_person_nouns
                and len(surnames) <= has_title
                and not _is_copied(claim, mention, article)
            ):
                yield SuspectedError(
                    mention, "wrong_pronoun", claim.main_source_index, suggest_opposite_pronoun(claim, mention)
                )
        previous_words |= {word.key: word for word in claim.words if word.key in _PERSON_NOUNS}


def _is_copied(claim: Claim, pronoun: Mention, article: Article) -> bool:
    """Return whether the article has the pronoun before the same two words."""
    keys = [word.key for word in claim.words[pronoun.start_word : pronoun.start_word + 3]]
    return any(
        [word.key for word in article.sentences[sentence_index].words[position : position + len(keys)]] == keys
        for sentence_index, position in article.word_positions.get(keys[0], ())
    )
