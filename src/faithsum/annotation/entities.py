"""Sentences, names and coreference chains from CoreNLP."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, groupby
from typing import Any

from faithsum.annotation.corenlp import AnnotationFailure, CoreNLP, Properties, validate_failure_rate
from faithsum.annotation.records import Annotation, Mention, Name
from faithsum.annotation.settings import AnnotateSettings, ServerSettings
from faithsum.annotation.tasks import TextProcessor
from faithsum.text.sentences import split_sentences

# Part of every cache key. Increment it when this module converts the same response to another `Annotation`.
_CONVERSION_VERSION = 1
NAME_LABELS = frozenset({"PERSON", "ORGANIZATION", "LOCATION", "MISC"})
# A longer sentence can exhaust the server's heap, and is usually a table or a list.
MAX_SENTENCE_CHARS = 2500
# CoreNLP's neural coreference never links to a text's first mention, which in news is often the main
# person. This prepended sentence supplies the first mention, and is removed from the result.
_DUMMY_SENTENCE = "Foreword.\n"
_NAME_PROPERTIES = {
    "annotators": "tokenize,pos,lemma,ner",
    "tokenize.codepoint": "true",
    "ssplit.newlineIsSentenceBreak": "always",
    "ner.statisticalOnly": "true",
}


def create_coreference_processor(settings: AnnotateSettings) -> TextProcessor[Annotation]:
    """Create the processor that finds sentences, names and coreference chains.

    Args:
        settings: The coreference settings and the server's limits.

    Returns:
        A processor whose annotations have an empty `id`.
    """
    properties = {
        **_NAME_PROPERTIES,
        "annotators": "tokenize,pos,lemma,ner,depparse,coref",
        "coref.algorithm": settings.coreference,
        "coref.md.type": "dependency",
        "coref.maxMentionDistance": str(settings.max_mention_distance),
    }
    return _create_processor(properties, settings, chunk_size=128)


def create_name_processor(settings: ServerSettings) -> TextProcessor[Annotation]:
    """Create the processor that finds only sentences and names, which needs no parser.

    Args:
        settings: The server's limits.

    Returns:
        A processor whose annotations have an empty `id` and no chains.
    """
    return _create_processor(_NAME_PROPERTIES, settings, chunk_size=512)


def _create_processor(properties: Properties, settings: ServerSettings, chunk_size: int) -> TextProcessor[Annotation]:
    signature = {"entities": _CONVERSION_VERSION, "prefix": _DUMMY_SENTENCE, "properties": properties}
    return TextProcessor(partial(_annotate_texts, properties), Annotation, signature, settings, chunk_size)


def _annotate_texts(properties: Properties, corenlp: CoreNLP, texts: Sequence[str]) -> list[Annotation]:
    accepted_texts = sorted(
        text for text in set(texts) if max(map(len, split_sentences(text)), default=0) <= MAX_SENTENCE_CHARS
    )
    documents = corenlp.annotate_texts([_DUMMY_SENTENCE + text for text in accepted_texts], properties)
    responses = dict(zip(accepted_texts, documents, strict=True))
    return [_convert_document(responses.get(text, AnnotationFailure("long_sentence", ""))) for text in texts]


def _extract_chains(document: Any) -> list[list[Any]]:
    """Return the chains that have at least two mentions outside the dummy sentence."""
    chains = ([mention for mention in chain.mention if mention.sentenceIndex] for chain in document.corefChain)
    return [chain for chain in chains if len(chain) > 1]


def _convert_document(document: Any) -> Annotation:
    if isinstance(document, AnnotationFailure):
        return Annotation("", failure=document.reason)
    _, *sentences = document.sentence
    words = [token for sentence in sentences for token in sentence.token]
    sentence_ends = tuple(accumulate(len(sentence.token) for sentence in sentences))
    sentence_starts = (0, *sentence_ends)
    chains = [
        sorted((_convert_mention(mention, sentence_starts) for mention in chain), key=_get_word_range)
        for chain in _extract_chains(document)
    ]
    return Annotation(
        id="",
        word_start_chars=tuple(word.codepointOffsetBegin - len(_DUMMY_SENTENCE) for word in words),
        word_end_chars=tuple(word.codepointOffsetEnd - len(_DUMMY_SENTENCE) for word in words),
        sentence_end_words=sentence_ends,
        names=tuple(
            name
            for sentence, start in zip(sentences, sentence_starts, strict=False)
            for name in _extract_names(sentence, start)
        ),
        # The server's order of chains varies from run to run.
        chains=tuple(map(tuple, sorted(chains, key=lambda chain: _get_word_range(chain[0])))),
    )


def _get_word_range(mention: Mention) -> tuple[int, int]:
    return mention.start_word, mention.end_word


def _convert_mention(mention: Any, sentence_starts: tuple[int, ...]) -> Mention:
    offset = sentence_starts[mention.sentenceIndex - 1]
    start, end, head = (offset + index for index in (mention.beginIndex, mention.endIndex, mention.headIndex))
    return Mention(start, end, head, mention.mentionType, mention.gender, mention.number, mention.animacy)


def _extract_names(sentence: Any, start: int) -> Iterator[Name]:
    for label, group in groupby(token.ner for token in sentence.token):
        end = start + len(list(group))
        if label in NAME_LABELS:
            yield Name(start, end, label)
        start = end


def count_annotations(annotations: Iterable[Annotation], settings: ServerSettings) -> dict[str, Any]:
    """Compute the annotate stage's counts.

    Args:
        annotations: One record for each training and validation example.
        settings: The failure limit.

    Returns:
        The counts, with failed and skipped documents by reason.

    Raises:
        FaithsumError: If more than `max_failed_share` of the documents that were not skipped failed.
    """
    counts: Counter[str] = Counter()
    failure_counts: Counter[str] = Counter()
    skip_counts: Counter[str] = Counter()
    for annotation in annotations:
        counts.update(
            documents=1,
            with_chains=int(bool(annotation.chains)),
            with_summary_chains=int(annotation.summary_has_chain),
            cut=int(annotation.cut),
        )
        failure_counts.update([annotation.failure] if annotation.failure else [])
        skip_counts.update([annotation.skipped] if annotation.skipped else [])
    validate_failure_rate(failure_counts, counts["documents"] - skip_counts.total(), settings)
    return {**counts, "failed": dict(failure_counts), "skipped": dict(skip_counts)}
