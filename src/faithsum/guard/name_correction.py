"""Proposed corrections of the names and pronouns in a sentence, as (start, end, replacement) in its summary."""

from collections.abc import Iterator, Sequence

import regex

from faithsum.checking.api import Article, Claim, Mention, SuspectedError
from faithsum.guard.records import EditReason
from faithsum.text.words import normalize_word

_REPEATED_NAME = regex.compile(r"(?<![\w-])(\p{Lu}\p{Ll}+)(?: \1)+(?![\w-])")


def _has_invented_given_name(mention: Mention, article: Article) -> bool:
    *given_names, surname = mention.keys
    is_absent = bool(given_names) and all(len(key) == 1 or key not in article.word_positions for key in given_names)
    return mention.category == "person" and is_absent and surname in article.name_keys


def propose_corrections(
    claim: Claim, errors: Sequence[SuspectedError], article: Article
) -> Iterator[tuple[int, int, str, EditReason]]:
    """Propose corrections of misspelled, repeated and partly invented names, and of pronouns.

    For "Mr Vale" in the article, a summarizer often generates "Tom Vale" or "Vale Vale". Both become "Vale". A given
    name is never replaced by another that the article has with this surname, which may be a relative's.

    Args:
        claim: A sentence of a summary.
        errors: Its suspected errors.
        article: The indexed source document.

    Yields:
        Disjoint (start, end) ranges of the summary, each with its replacement and the reason.
    """
    span = claim.sentence.span
    for match in _REPEATED_NAME.finditer(claim.summary, span.start_char, span.end_char):
        is_suspected = any(error.mention.start < match.end() and match.start() < error.mention.end for error in errors)
        if not is_suspected and (normalize_word(match[1]),) * 2 not in article.inverted_index:
            yield match.start(), match.end(), match[1], "name"
    for error in errors:
        mention = error.mention
        if error.suggestion and error.kind in ("misspelling", "wrong_pronoun"):
            yield mention.start, mention.end, error.suggestion, "name" if error.kind == "misspelling" else "pronoun"
        elif _has_invented_given_name(mention, article) or (len(mention.keys) > 1 and len(set(mention.keys)) == 1):
            yield mention.start, mention.end, mention.words[-1].text, "name"
