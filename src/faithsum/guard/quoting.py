"""Extractive fallback: the article's sentences that can replace a flagged sentence."""

import re
from collections.abc import Sequence
from functools import cached_property

from faithsum.checking.api import Article
from faithsum.text.lexicon import GENDERED_PRONOUNS
from faithsum.text.sentences import Span
from faithsum.text.words import Word, find_sentence_words, find_stems

_MIN_WORD_COUNT, _MAX_WORD_COUNT = 7, 35
_MAX_SENTENCE_COUNT = 200
_DECLARATIVE_SENTENCE = re.compile(r"^\w.*[\w%)\"”’'] ?\.[\"”]?$")
_DATELINE = re.compile(r"^[^.()]{0,40}\([A-Z]\w+\)[\s—–-]*(?=[A-Z\"“])")
# In news, a quotation of several paragraphs opens again with each, and closes only after the last. A line
# break before other text may be a wrapped line, and so does not end the quotation.
_QUOTATION = re.compile(
    r"""(?<![^\s(:—–-])(?: "(?=\S)(?:[^"\n]|\n(?![\n"]))*(?:(?<=\S)")?
                         | “(?:[^”\n]|\n(?![\n“]))*”?
                         | ['‘](?=[A-Z])(?:[^'’\n]|\n(?![\n'‘])|['’](?=\w))*['’]? )""",
    re.VERBOSE,
)
_DISCOURSE_CONNECTIVES = frozenset(
    {"and", "but", "so", "or", "yet", "however", "then", "that", "this", "these", "those", "both"}
)
_FIRST_AND_SECOND_PERSON = frozenset({"I", "me", "my", "we", "We", "My", "us", "our", "Our", "you", "You", "your"})


def _has_resolved_pronouns(words: Sequence[Word], article: Article) -> bool:
    """Return whether no gendered pronoun precedes the first name. It would refer to the previous sentence."""
    for word in words:
        if word.key in GENDERED_PRONOUNS:
            return False
        if article.is_proper_noun(word.key) and word.is_content:
            break
    return True


def _is_self_contained(text: str, article: Article) -> bool:
    words, unquoted_words = find_sentence_words(text), find_sentence_words(_QUOTATION.sub("", text))
    return (
        bool(_DECLARATIVE_SENTENCE.match(text) and words)
        and words[0].key not in _DISCOURSE_CONNECTIVES
        and _FIRST_AND_SECOND_PERSON.isdisjoint(word.text for word in unquoted_words)
        and _has_resolved_pronouns(words, article)
    )


def _splits_quotation(span: Span, quotations: Sequence[tuple[int, int]]) -> bool:
    """Return whether `span` starts or ends inside a quotation, whose claim would then be presented as a fact."""
    return any(start < boundary < end for start, end in quotations for boundary in (span.start_char, span.end_char))


class QuotableSentences:
    """The sentences of a document that are understandable out of context. They are selected on first use.

    Args:
        article: The indexed source document.
    """

    def __init__(self, article: Article) -> None:
        self._article = article

    @cached_property
    def _sentences(self) -> list[tuple[str, int]]:
        """Each sentence's text and word count."""
        article, sentences = self._article, []
        quotations = [match.span() for match in _QUOTATION.finditer(article.text)]
        for index, sentence in enumerate(article.sentences[:_MAX_SENTENCE_COUNT]):
            word_count = len(sentence.words)
            if _MIN_WORD_COUNT <= word_count <= _MAX_WORD_COUNT and not _splits_quotation(sentence.span, quotations):
                text = " ".join(article.get_sentence_text(index).split())
                text = text if index else _DATELINE.sub("", text)
                if _is_self_contained(text, article):
                    sentences.append((text, word_count))
        return sentences

    def select_sentences(self, summary: str) -> list[str]:
        """Select the sentences that are short enough for a summary.

        Args:
            summary: The summary that is being edited.

        Returns:
            Those with at most twice as many words as `summary`, in the article's order.
        """
        max_words = 2 * len(find_stems(summary))
        return [text for text, word_count in self._sentences if word_count <= max_words]
