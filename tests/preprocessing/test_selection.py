"""Which texts are annotated, with BART's real tokenizer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum import FaithsumError
from faithsum.annotation.entities import count_annotations
from faithsum.annotation.records import Annotation
from faithsum.annotation.settings import ServerSettings
from faithsum.corpus.records import Example
from faithsum.models.tokenizer import Tokenizer
from faithsum.preprocessing.selection import AnnotationPlanner, select_document_prefix
from faithsum.preprocessing.settings import HEAD_EVALUATION_DOCUMENTS, ModelSettings

SHORT_EXAMPLE = Example("short", "It rained.", "Rain.")
LONG_EXAMPLE = Example("long", "The wind blew hard all day. " * 9, "Wind.")


def plan_texts(split, examples, long_documents, second_stage=None):
    model = ModelSettings(max_source_tokens=20, long_documents=long_documents)
    return [list(plan.texts) for plan in AnnotationPlanner(model, 1000, second_stage).plan_records(split, examples)]


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer("facebook/bart-base", 20)


@given(st.lists(st.sampled_from(["It rained.", "Zoë 🙂 left the café early!", "Why did Tom not go home?"]), min_size=1))
def test_prefix_is_the_fewest_sentences_that_cover_the_window(tokenizer, sentences):
    document = " ".join(sentences)
    (source,) = tokenizer.tokenize_sources([document])
    prefixes = [" ".join(sentences[: count + 1]) for count in range(len(sentences))]
    expected = next(prefix for prefix in prefixes if len(prefix) >= source.covered_chars)
    assert select_document_prefix(document, source, 10_000) == expected
    assert select_document_prefix(document, source, 30) == expected[:30]


def test_long_documents_are_skipped_or_truncated():
    assert plan_texts("train", [LONG_EXAMPLE, SHORT_EXAMPLE], "drop") == [[], ["It rained."]]
    assert plan_texts("train", [LONG_EXAMPLE], "truncate") == [[("The wind blew hard all day. " * 3).strip()]]


@pytest.mark.parametrize(
    ("split", "second_stage", "expected"),
    [("train", "summary", ["Rain."]), ("train", "source", []), ("train", None, []), ("validation", "summary", [])],
)
def test_summaries_are_annotated_only_to_select_the_second_stage(split, second_stage, expected):
    assert plan_texts(split, [SHORT_EXAMPLE], "drop", second_stage) == [["It rained.", *expected]]


def test_validation_is_annotated_up_to_the_last_pair_of_the_head_evaluation():
    examples = [LONG_EXAMPLE, *[SHORT_EXAMPLE] * (HEAD_EVALUATION_DOCUMENTS + 2)]
    assert list(map(len, plan_texts("validation", examples, "drop"))) == [0, *[1] * HEAD_EVALUATION_DOCUMENTS, 0, 0]
    assert all(plan_texts("train", examples, "truncate"))


def test_skipped_documents_are_counted_and_do_not_lower_the_failure_rate():
    annotations = [Annotation("a"), Annotation("b", failure="timeout"), *[Annotation("c", skipped="too_long")] * 20]
    assert count_annotations(annotations, ServerSettings(max_failed_share=0.5))["skipped"] == {"too_long": 20}
    with pytest.raises(FaithsumError, match="failed on 1 of 2 "):
        count_annotations(annotations, ServerSettings())
