"""Entity annotation and its mapping to tokens, with a real CoreNLP server and BART's tokenizer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum import FaithsumError
from faithsum.annotation.entities import count_annotations, create_coreference_processor
from faithsum.annotation.records import Annotation
from faithsum.annotation.settings import AnnotateSettings
from faithsum.corpus.records import Example
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.tokenizer import Tokenizer
from faithsum.preprocessing.mapping import map_pair, map_words_to_tokens
from faithsum.preprocessing.pairs import map_corpus
from faithsum.preprocessing.selection import AnnotationPlanner
from faithsum.preprocessing.settings import ModelSettings
from faithsum.storage.artifacts import write_records

UNICODE_DOCUMENT = (
    "🎉🎉 A sign read <mask> and </s> on Monday. José Álvarez, the mayor, thanked Anna\u00a0Müller. "
    "“She saved the café 👩‍🚀,” he said.\n\nMüller said she would stay in Zürich. Álvarez’s office agreed with her."
)
EXAMPLES = [
    Example("unicode", UNICODE_DOCUMENT, "Anna Müller said that she would stay."),
    Example("no_entities", "It rained all day.", "Rain fell."),
    Example("table", "word " * 3000, "A list."),
    Example("russian", "Река вышла из берегов. Мост закрыт.", "Мост закрыт."),
    Example("book", "Tom Reed ran home. " + "The wind blew hard. " * 25_000, "A run."),
]
SETTINGS = AnnotateSettings(max_characters=3000, max_failed_share=0.2)


def annotate_examples(corenlp, settings, examples):
    plans = AnnotationPlanner(ModelSettings(), settings.max_characters, "summary").plan_records("train", examples)
    processor = create_coreference_processor(settings)
    return [plan.build_record(processor.process_texts(corenlp, plan.texts)) for plan in plans]


@pytest.fixture(scope="module")
def annotations(corenlp):
    return annotate_examples(corenlp, SETTINGS, EXAMPLES)


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer("facebook/bart-base")


def decode_mentions(annotation, tokenizer):
    """Yield each mapped mention's entity index, decoded tokens and text in the document."""
    pair = map_pair(annotation, *tokenizer.tokenize_sources([UNICODE_DOCUMENT]), *tokenizer.tokenize_targets(["x"], 8))
    for entity, start, end in zip(pair.mention_entities, pair.mention_start_words, pair.mention_end_words, strict=True):
        tokens = pair.source[pair.word_start_tokens[start] : pair.word_end_tokens[end - 1]]
        yield (
            entity,
            tokenizer.decode_ids(list(tokens)),
            UNICODE_DOCUMENT[annotation.word_start_chars[start] : annotation.word_end_chars[end - 1]],
        )


def test_mention_tokens_decode_to_mention_text(annotations, tokenizer):
    mentions = list(decode_mentions(annotations[0], tokenizer))
    assert [decoded for _, decoded, _ in mentions] == [text for _, _, text in mentions]
    chains = {text: entity for entity, _, text in mentions}
    assert chains["Anna\u00a0Müller"] == chains["she"] != chains["he"]


def test_first_mention_is_linked_to_its_pronouns(corenlp):
    text = "Mary Smith sold a boat. She was glad."
    (annotation,) = annotate_examples(corenlp, SETTINGS, [Example("first", text, "")])
    starts, ends = annotation.word_start_chars, annotation.word_end_chars
    assert [
        [text[starts[mention.start_word] : ends[mention.end_word - 1]] for mention in chain]
        for chain in annotation.chains
    ] == [["Mary Smith", "She"]]


def test_max_mention_distance_is_passed_to_server(corenlp):
    text = "Mary Smith sold a boat to a club near a lake. She was glad."
    processors = [create_coreference_processor(AnnotateSettings(max_mention_distance=distance)) for distance in (1, 20)]
    assert [len(processor.process_texts(corenlp, [text])[0].chains) for processor in processors] == [0, 1]


def test_literal_special_token_is_tokenized_as_text(tokenizer):
    (source,) = tokenizer.tokenize_sources([UNICODE_DOCUMENT])
    assert tokenizer.decode_ids(source.ids) == UNICODE_DOCUMENT
    assert not set(source.ids[1:-1]) & set(tokenizer.pretrained.all_special_ids)


def test_truncation_keeps_mentions_inside_window(annotations, tokenizer):
    all_mentions = list(decode_mentions(annotations[0], tokenizer))
    truncated_mentions = list(decode_mentions(annotations[0], Tokenizer("facebook/bart-base", 64)))
    assert 0 < len(truncated_mentions) < len(all_mentions)
    assert all(decoded == text for _, decoded, text in truncated_mentions)


@given(
    st.lists(st.sampled_from(["Zoë", "🙂", "“", "<mask>", "naïve", "東京", "O’Neill", "a"]), min_size=1),
    st.sampled_from([" ", "\u00a0", "\n", "  "]),
)
def test_word_token_ranges_decode_to_words(tokenizer, words, separator):
    ends = [len(separator.join(words[: count + 1])) for count in range(len(words))]
    starts = [end - len(word) for end, word in zip(ends, words, strict=True)]
    (source,) = tokenizer.tokenize_sources([separator.join(words)])
    ranges = zip(*map_words_to_tokens(Annotation("", tuple(starts), tuple(ends)), source), strict=True)
    assert [tokenizer.decode_ids(source.ids[start:end]) for start, end in ranges] == words


def test_failed_and_truncated_documents_are_counted(annotations):
    counts = count_annotations(annotations, SETTINGS)
    assert (counts["documents"], counts["failed"], counts["cut"]) == (5, {"long_sentence": 1}, 1)
    assert [annotation.summary_has_chain for annotation in annotations[:2]] == [True, False]
    with pytest.raises(FaithsumError, match="failed on 1 of 5"):
        count_annotations(annotations, AnnotateSettings())


@pytest.mark.parametrize(("policy", "expected_count"), [("truncate", 5), ("drop", 3)])
def test_long_documents_are_truncated_or_dropped_and_counted(annotations, tmp_path, policy, expected_count):
    for split in ("train", "validation", "test"):
        write_records(tmp_path / "corpus" / split, Example, EXAMPLES)
        write_records(tmp_path / "annotated" / split, Annotation, annotations)
    directories = (tmp_path / name for name in ("corpus", "annotated", "mapped"))
    counts = map_corpus(*directories, ModelSettings(long_documents=policy), DecodeSettings(), "summary")
    assert (counts["train"], counts["test"], counts["second_stage"]) == (expected_count, 5, 1)
    assert counts["truncated"]["train_documents"] + counts["dropped"].get("train_too_long", 0) == 2
