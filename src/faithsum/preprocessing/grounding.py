"""Names and numbers of a reference that its document does not support, and that would train a model to hallucinate."""

import re

from faithsum.annotation.records import Annotation
from faithsum.text.function_words import FUNCTION_WORDS
from faithsum.text.names import CAPITALIZED_RUN, INNER_NAME_OR_NUMBER
from faithsum.text.quantities import find_quantities
from faithsum.text.sentences import Span
from faithsum.text.words import find_words

_WORD = re.compile(r"\w+")
_DIGITS = re.compile(r"\d+")


def _extract_word_set(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def remove_unsupported_given_names(document: str, reference: str, annotation: Annotation) -> str:
    """Remove from a reference the given names that do not occur in its document.

    If the document has only "Mr Vale", the reference's "Tom Vale" becomes "Vale".

    Args:
        document: The annotated document, or a prefix of it.
        reference: The reference summary.
        annotation: The document's annotation, whose PERSON names supply the surnames.

    Returns:
        The reference without those given names.
    """
    surname_indices = (name.end_word - 1 for name in annotation.names if name.label == "PERSON")
    surnames = {
        document[annotation.word_start_chars[index] : annotation.word_end_chars[index]] for index in surname_indices
    }
    known_words = _extract_word_set(document) | FUNCTION_WORDS

    def remove_given_names(match: re.Match[str]) -> str:
        kept_words: list[str] = []
        for word in match[0].split(" "):
            while word in surnames and kept_words and not _extract_word_set(kept_words[-1]) <= known_words:
                kept_words.pop()
            kept_words.append(word)
        return " ".join(kept_words)

    return CAPITALIZED_RUN.sub(remove_given_names, reference)


def find_unsupported_words(document: str, reference: str) -> list[Span]:
    """Find the numbers and sentence-internal capitalized words of a reference that its document lacks.

    A number is supported if the document has its digits, or its value in any notation.

    Args:
        document: The text to search, ignoring case.
        reference: The reference summary.

    Returns:
        The words' spans in `reference`.
    """
    known_words = _extract_word_set(document) | set(_DIGITS.findall(document))
    candidates = INNER_NAME_OR_NUMBER.finditer(reference)
    spans = [Span(*match.span()) for match in candidates if match[0].casefold() not in known_words]
    if not any(span.get_text(reference).isdigit() for span in spans):
        return spans
    values, words = [quantity.value for quantity in find_quantities(find_words(document))], find_words(reference)
    supported_chars = {
        index
        for quantity in find_quantities(words)
        if quantity.is_consistent_with(values)
        for index in range(words[quantity.start_index].start, words[quantity.end_index - 1].end)
    }
    return [span for span in spans if span.start_char not in supported_chars]
