"""Which texts the annotate stage sends to CoreNLP: only those whose annotations a later stage reads."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from faithsum.annotation.records import Annotation
from faithsum.annotation.tasks import RecordPlan
from faithsum.corpus.records import Example
from faithsum.models.tokenizer import Tokenizer, Tokens
from faithsum.preprocessing.settings import HEAD_EVALUATION_DOCUMENTS, ModelSettings
from faithsum.preprocessing.tokenization import tokenize_documents
from faithsum.text.sentences import find_sentence_spans


def select_document_prefix(document: str, source: Tokens, max_characters: int) -> str:
    """Select the part of a document that the model reads, extended to a sentence boundary.

    A mention is linked only to earlier mentions, so later text adds no link inside the window. The last sentence is
    not truncated, because a fragment would be parsed differently.

    Args:
        document: The whole text.
        source: Its tokens, truncated to the model's window.
        max_characters: The maximum length of the result.

    Returns:
        A prefix of `document`.
    """
    prefix = document[:max_characters]
    if not source.truncated:
        return prefix
    window_end = source.covered_chars
    return prefix[: next((span.end_char for span in find_sentence_spans(prefix) if span.end_char >= window_end), None)]


class AnnotationPlanner:
    """Plans the `Annotation` of each training and validation example.

    Args:
        model: The model's window, and the policy for longer documents.
        max_characters: The maximum number of annotated characters of a text.
        second_stage: The corpus's `second_stage`. Training summaries are annotated only if it is "summary".
    """

    def __init__(self, model: ModelSettings, max_characters: int, second_stage: str | None) -> None:
        self._model = model
        self._max_characters = max_characters
        self._second_stage = second_stage
        self._tokenizer = Tokenizer(model.name, model.max_source_tokens)

    def plan_records(self, split: str, examples: Iterable[Example]) -> Iterator[RecordPlan[Annotation, Annotation]]:
        """Plan one split.

        Args:
            split: "train" or "validation".
            examples: The split's examples, in order.

        Yields:
            One plan for each example. A skipped example has no texts, and its record states the reason.
        """
        kept_count = 0
        for example, source in tokenize_documents(self._tokenizer, examples):
            if self._model.drops_document(truncated=source.truncated):
                yield RecordPlan((), partial(_build_skipped_annotation, example.id, "too_long"))
            elif split == "validation" and kept_count == HEAD_EVALUATION_DOCUMENTS:
                yield RecordPlan((), partial(_build_skipped_annotation, example.id, "unused_validation"))
            else:
                kept_count += 1
                texts = [select_document_prefix(example.document, source, self._max_characters)]
                if split == "train" and self._second_stage == "summary":
                    texts.append(example.summary[: self._max_characters])
                yield RecordPlan(texts, partial(_build_annotation, example.id, len(texts[0]) < len(example.document)))


def _build_skipped_annotation(example_id: str, reason: str, results: list[Annotation]) -> Annotation:
    return Annotation(example_id, skipped=reason)


def _build_annotation(example_id: str, is_prefix: bool, results: list[Annotation]) -> Annotation:
    document, *summaries = results
    if document.failure:
        return replace(document, id=example_id)
    return replace(
        document, id=example_id, cut=is_prefix, summary_has_chain=any(summary.chains for summary in summaries)
    )
