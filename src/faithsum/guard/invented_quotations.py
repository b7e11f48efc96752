"""Detection of quoted words that the article lacks. The NLI model accepts a paraphrase in quotation marks."""

import re

from faithsum.checking.api import Article
from faithsum.text.sentences import Span
from faithsum.text.words import find_stems

_QUOTED_TEXT = re.compile(
    r"""(?<!\w)(?: "[^"]+" | “[^“”]+” | ``[^`]+?''
                 | ['‘](?=\w)(?!s\b|\d0s)(?:[^'‘’\n]|(?<=\w)['’](?=\w))+['’](?!\w) )""",
    re.VERBOSE,
)
# A quotation may omit words at an ellipsis, join parts that an attribution separates, and insert words in brackets.
_QUOTED_PHRASE = re.compile(r"\[[^\[\]]*\]|((?:[^\[\].,;:!?…]|(?<=\w)[.,:](?=\w))+)")


def find_invented_quotations(summary: str, article: Article) -> list[Span]:
    """Look up each quoted phrase of a summary in the article, ignoring case, punctuation and inflection.

    Args:
        summary: The summary.
        article: The indexed source document.

    Returns:
        The ranges in `summary` of the phrases that the article lacks.
    """
    phrases = [
        phrase
        for quotation in _QUOTED_TEXT.finditer(summary)
        for phrase in _QUOTED_PHRASE.finditer(summary, quotation.start() + 1, quotation.end() - 1)
        if phrase[1] and find_stems(phrase[1])
    ]
    if not phrases:
        return []
    article_stems = f" {' '.join(word.stem for sentence in article.sentences for word in sentence.words)} "
    return [Span(*phrase.span()) for phrase in phrases if f" {' '.join(find_stems(phrase[1]))} " not in article_stems]
