"""Fact extraction from batches of sentences with CoreNLP."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from more_itertools import chunked

from faithsum.annotation.corenlp import AnnotationFailure, CoreNLP
from faithsum.annotation.fact_rules import Fact, build_fact_descriptions
from faithsum.annotation.fact_scopes import DependencyEdge
from faithsum.annotation.jars import CASELESS_TAGGER
from faithsum.annotation.settings import FactSettings
from faithsum.annotation.tasks import TextProcessor
from faithsum.text.headline_words import split_words
from faithsum.text.layout import find_blocks
from faithsum.text.sentences import split_sentences

# Part of every cache key. Increment it when this module or its rules give other facts for the same words.
_CONVERSION_VERSION = 2
MAX_SENTENCE_WORDS = 400
# OpenIE's run time is superlinear in sentence length. Above these limits, only dependency facts are extracted.
MAX_OPENIE_WORDS = 100
MAX_OPENIE_SEPARATORS = 12
_SEPARATORS = frozenset({",", ";", "and", "or"})
_SENTENCES_PER_REQUEST = 16
_ATTACHED_FULL_STOP = re.compile(r"\S[.!?][\"'”’)]*$")
_TOKENIZED_BOUNDARY = re.compile(r"(?<= \.) (?=[^\W\d])")

Words = tuple[str, ...]
# A text's facts, and the reason of its first failed sentence or None.
ExtractedFacts = tuple[list[str], str | None]


@dataclass(frozen=True, slots=True)
class SentenceFacts:
    """The result of fact extraction for one sentence.

    Attributes:
        facts: The fact descriptions.
        failure: The reason why CoreNLP gave no result, or None.
    """

    facts: tuple[str, ...] = ()
    failure: str | None = None


def build_request_properties(*, caseless: bool, openie: bool) -> dict[str, str]:
    """Build the CoreNLP properties for tokenized text with one sentence per line.

    Args:
        caseless: Whether to use the part-of-speech tagger for lower-cased text.
        openie: Whether to run OpenIE after the dependency parser.

    Returns:
        The request's properties.
    """
    return {
        "annotators": "tokenize,pos,lemma,depparse" + ",natlog,openie" * openie,
        "tokenize.whitespace": "true",
        "ssplit.eolonly": "true",
        "openie.strip_entailments": "true",  # Otherwise the response includes every entailed fragment.
        **({"pos.model": CASELESS_TAGGER} if caseless else {}),
    }


def _select_pipeline(words: Words) -> tuple[bool, bool]:
    """Return whether the sentence needs the caseless tagger, and whether it is within OpenIE's limits."""
    separator_count = sum(word in _SEPARATORS for word in words)
    return " ".join(words).islower(), len(words) <= MAX_OPENIE_WORDS and separator_count <= MAX_OPENIE_SEPARATORS


def _convert_triple(triple: Any) -> Fact:
    tokens = (*triple.subjectTokens, *triple.relationTokens, *triple.objectTokens)
    words = f"{triple.subject} {triple.relation} {triple.object}".split()
    return Fact(tuple(words), frozenset(token.tokenIndex for token in tokens))


def read_facts(sentence: Any, settings: FactSettings) -> list[str]:
    """Convert an annotated sentence to fact descriptions.

    Args:
        sentence: A protobuf sentence with dependencies, and optionally OpenIE triples.
        settings: The fact rules' settings.

    Returns:
        Each fact as words joined by single spaces.
    """
    # CoreNLP's dependency edges use one-based word indices.
    edges = [DependencyEdge(edge.source - 1, edge.target - 1, edge.dep) for edge in sentence.basicDependencies.edge]
    words = [token.originalText for token in sentence.token]
    return build_fact_descriptions(
        words, edges, map(_convert_triple, sentence.openieTriple), drop_bare_said=settings.drop_bare_said
    )


def _request_facts(
    corenlp: CoreNLP, settings: FactSettings, groups: Sequence[Sequence[Words]], properties: dict[str, str]
) -> dict[Words, SentenceFacts]:
    """Send one request per group, and retry a failed group sentence by sentence to isolate the failure."""
    texts = ["\n".join(" ".join(words) for words in group) for group in groups]
    results: dict[Words, SentenceFacts] = {}
    retry_groups: list[list[Words]] = []
    for group, response in zip(groups, corenlp.annotate_texts(texts, properties), strict=True):
        if not isinstance(response, AnnotationFailure) and len(response.sentence) == len(group):
            for words, sentence in zip(group, response.sentence, strict=True):
                results[words] = SentenceFacts(tuple(read_facts(sentence, settings)))
        elif len(group) > 1:
            retry_groups += ([words] for words in group)
        else:
            results[group[0]] = SentenceFacts(
                failure=response.reason if isinstance(response, AnnotationFailure) else "error"
            )
    return results | _request_facts(corenlp, settings, retry_groups, properties) if retry_groups else results


def split_sentence_words(text: str) -> list[Words]:
    """Split a text into sentences of words.

    Args:
        text: Raw or tokenized text. Lower-cased text that does not end in a word with attached punctuation is
            assumed to be tokenized, as Gigaword is, so a period that is attached to a word ends no sentence.

    Returns:
        The words of each non-empty sentence.
    """
    if text.replace("UNK", "").islower() and not _ATTACHED_FULL_STOP.search(text.rstrip()[-8:]):
        lines = (block.join_lines(text).text for block in find_blocks(text))
        sentences = [sentence for line in lines for sentence in _TOKENIZED_BOUNDARY.split(line)]
    else:
        sentences = split_sentences(text)
    return [words for sentence in sentences if (words := tuple(split_words(sentence)))]


def tokenize_sentences(text: str) -> list[str]:
    """Convert a text to the input of the fact processor.

    Args:
        text: Raw or tokenized text.

    Returns:
        Each sentence as words joined by single spaces.
    """
    return [" ".join(words) for words in split_sentence_words(text)]


def create_fact_processor(settings: FactSettings) -> TextProcessor[SentenceFacts]:
    """Create the processor that extracts the facts of sentences from `tokenize_sentences`.

    Args:
        settings: The fact rules' settings and the server's limits.

    Returns:
        The processor.
    """
    signature = {
        "facts": _CONVERSION_VERSION,
        "properties": build_request_properties(caseless=True, openie=True),
        "openie_limits": [MAX_OPENIE_WORDS, MAX_OPENIE_SEPARATORS],
        "drop_bare_said": settings.drop_bare_said,
    }
    process_texts = partial(_extract_sentence_facts, settings)
    return TextProcessor(process_texts, SentenceFacts, signature, settings, chunk_size=1024)


def _extract_sentence_facts(settings: FactSettings, corenlp: CoreNLP, sentences: Sequence[str]) -> list[SentenceFacts]:
    word_lists = [tuple(sentence.split(" ")) for sentence in sentences]
    unique_sentences = sorted(set(word_lists))
    results = {
        words: SentenceFacts(failure="long_sentence") for words in unique_sentences if len(words) > MAX_SENTENCE_WORDS
    }
    pipelines = {words: _select_pipeline(words) for words in unique_sentences if words not in results}
    for caseless, openie in sorted(set(pipelines.values())):
        pipeline_sentences = (words for words, pipeline in pipelines.items() if pipeline == (caseless, openie))
        groups = list(chunked(pipeline_sentences, _SENTENCES_PER_REQUEST))
        results |= _request_facts(corenlp, settings, groups, build_request_properties(caseless=caseless, openie=openie))
    return [results[words] for words in word_lists]


def merge_sentence_facts(results: Sequence[SentenceFacts]) -> ExtractedFacts:
    """Merge the results of one text's sentences.

    Args:
        results: The result of each sentence, in order.

    Returns:
        All facts, and the reason of the first failure or None.
    """
    failure = next((result.failure for result in results if result.failure), None)
    return [fact for result in results for fact in result.facts], failure


def extract_facts(corenlp: CoreNLP, settings: FactSettings, texts: Sequence[str]) -> list[ExtractedFacts]:
    """Extract the facts of texts, without the result cache.

    Args:
        corenlp: The CoreNLP client.
        settings: The fact rules' settings.
        texts: Raw or tokenized texts.

    Returns:
        For each text, its facts, and the reason of its first failed sentence or None.

    Raises:
        FaithsumError: If the server cannot start or cannot load its models.
    """
    documents = [tokenize_sentences(text) for text in texts]
    sentences = [sentence for document in documents for sentence in document]
    results = dict(zip(sentences, _extract_sentence_facts(settings, corenlp, sentences), strict=True))
    return [merge_sentence_facts([results[sentence] for sentence in document]) for document in documents]


@contextmanager
def open_fact_extractor(
    settings: FactSettings, url: str | None = None
) -> Iterator[Callable[[Sequence[str]], list[ExtractedFacts]]]:
    """Bind `extract_facts` to a server, which starts at the first request.

    Args:
        settings: The fact rules' settings and the server's limits.
        url: A server that the user runs, or None to start one.

    Yields:
        A function from texts to their `ExtractedFacts`.
    """
    with CoreNLP(settings, url) as corenlp:
        yield partial(extract_facts, corenlp, settings)
