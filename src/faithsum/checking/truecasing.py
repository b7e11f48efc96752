"""Detokenization and truecasing, which convert text to the form that the NLI model was trained on."""

from itertools import pairwise

import regex

from faithsum.checking.article import Article
from faithsum.text.lexicon import TITLES, UNKNOWN_WORD_KEY
from faithsum.text.words import Word, find_words, normalize_word

_DETOKENIZATION_RULES = [
    (regex.compile(pattern, regex.IGNORECASE), replacement)
    for pattern, replacement in [
        (r"\\(?=')", ""),
        (r"\s{2,}|[^\S ]", " "),
        (r"-lrb- ?", "("),
        (r" ?-rrb-", ")"),
        (r"`` ?", '"'),
        (r" ?''(?=\w)", '" '),
        (r" ?''", '"'),
        (r"` ?", "'"),
        (r"(?<=\w) - (?=\w)", "-"),
        (r"# ?(?=\d)", "£"),
        (r"(?<=[£$€(]) ", ""),
        (r"(?<=\d[.]) (?=\d+(?:m\b|bn\b|%))|(?<=\d,) (?=\d{3}\b)", ""),
        (r" (?=[,.;:!?%)](?:\W|$)|['’](?:s|re|ve|ll|d|m)\b|n['’]t\b)", ""),
    ]
]


_SPEAKER_PREFIX = regex.compile(r"((?:[\p{L}.'’-]+ ){0,5}[\p{L}.'’-]+): (?=\S+ \S+ \S)")
_HEDGE = regex.compile(r"\b(?:more than|at least) (?=[£$€]?(\d[\d,.]*\d))", regex.IGNORECASE)
_REPORTING_VERB = regex.compile(r"\b(?:said|says?|told|tells|wrote|writes|adds|\w+ed)\b", regex.IGNORECASE)


def detokenize_text(text: str) -> str:
    """Undo Penn Treebank tokenization.

    Args:
        text: Tokenized or ordinary text.

    Returns:
        The text with conventional brackets, quotation marks and spacing.
    """
    for pattern, replacement in _DETOKENIZATION_RULES:
        text = pattern.sub(replacement, text)
    return text.strip()


def _find_aligned_word(words: list[Word], position: int, article: Article) -> str:
    """Return the article's word whose context best matches that of `words[position]`, or "" if none does."""
    context_keys = {offset: word.key for offset, word in enumerate(words, -position) if 0 < abs(offset) <= 4}
    best_score, best_text = 0.9, ""
    for sentence_index in article.find_source_sentences(words):
        source_words = article.sentences[sentence_index].words
        for source_position, word in enumerate(source_words):
            keys = {offset: neighbor.key for offset, neighbor in enumerate(source_words, -source_position)}
            score = sum(2 / abs(offset) for offset, key in context_keys.items() if keys.get(offset) == key)
            if score > best_score:
                best_score, best_text = score, word.text
    return best_text


def _fill_unknown_tokens(text: str, article: Article) -> str:
    """Replace each UNK with the aligned word, because an NLI model treats UNK as a name that the article lacks."""
    if UNKNOWN_WORD_KEY not in normalize_word(text).replace(".", ""):
        return text
    words = find_words(text)
    for position, word in reversed(list(enumerate(words))):
        if word.key == UNKNOWN_WORD_KEY:
            prefix, suffix = text[: word.start].rstrip("<["), text[word.end :].lstrip(">]")
            text = prefix + _find_aligned_word(words, position, article) + suffix
    return text


def _find_given_names(surname: str, article: Article) -> set[str]:
    occurrences = article.word_positions.get(surname, ())
    preceding_keys = {
        article.sentences[sentence_index].words[position - 1].key
        for sentence_index, position in occurrences
        if position
    }
    return {key for key in preceding_keys - TITLES if article.is_proper_noun(key)}


def _shorten_names(text: str, article: Article) -> str:
    """Drop a given name if the source sentence has only the surname, and one person in the article has that surname."""
    words = find_words(text)
    full_names = [
        (left, right)
        for left, right in pairwise(words)
        if article.is_proper_noun(right.key)
        and text[left.end : right.start] == " "
        and _find_given_names(right.key, article) == {left.key}
    ]
    if not full_names:
        return text
    source_keys = {
        word.key for index in article.find_source_sentences(words)[:1] for word in article.sentences[index].words
    }
    for left, right in reversed(full_names):
        if right.key in source_keys and left.key not in source_keys:
            text = text[: left.start] + text[right.start :]
    return text


def _drop_hedges(text: str, article: Article) -> str:
    """Drop "more than" before a number that the article states exactly: that is imprecise, but not a wrong number."""

    def drop_hedge(match: regex.Match[str]) -> str:
        occurrences = article.word_positions.get(normalize_word(match[1]), ())
        preceding_keys = {
            article.sentences[sentence_index].words[position - 1].key for sentence_index, position in occurrences
        }
        return "" if occurrences and preceding_keys.isdisjoint({"than", "over", "least"}) else match[0]

    return _HEDGE.sub(drop_hedge, text)


def _expand_speaker_prefix(text: str) -> str:
    """Rewrite "Police: X" as "Police said X", because the NLI model predicts that it contradicts "X, police said"."""
    match = _SPEAKER_PREFIX.match(text)
    if match is None or _REPORTING_VERB.search(match[1]):
        return text
    return text[match.end() :] if match[1].lower() == "new" else f"{match[1]} said {text[match.end() :]}"


def restore_sentence(sentence: str, article: Article, has_topic_label: bool = False) -> str:
    """Convert a summary's sentence to an NLI hypothesis.

    Args:
        sentence: The sentence, which may be lower-cased and tokenized.
        article: The indexed source document, which caches the result.
        has_topic_label: Whether the words before a colon name a topic, and so are no speaker prefix.

    Returns:
        The detokenized sentence with the article's casing. UNK tokens, full names, hedged numbers and speaker prefixes
        are normalized.
    """
    key = (sentence, has_topic_label)
    if key not in article.restored_sentences:
        article.restored_sentences[key] = _compute_restored_sentence(sentence, article, has_topic_label)
    return article.restored_sentences[key]


def _compute_restored_sentence(sentence: str, article: Article, has_topic_label: bool) -> str:
    text = _drop_hedges(detokenize_text(_shorten_names(_fill_unknown_tokens(sentence, article), article)), article)
    text = text if has_topic_label else _expand_speaker_prefix(text)
    for word in reversed(find_words(text)):
        form = article.get_usual_form(word.key)
        if form and word.text.islower() and form.lower() == word.text and article.is_proper_noun(word.key):
            text = text[: word.start] + form + text[word.end :]
    return text[:1].upper() + text[1:]
