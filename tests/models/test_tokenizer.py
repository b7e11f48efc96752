"""The form of text that a model reads, its offsets, and its restoration in summaries."""

import string
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum.annotation.records import Annotation
from faithsum.models.tokenizer import Tokenizer
from faithsum.models.transliteration import Transliterator
from faithsum.preprocessing.mapping import map_words_to_tokens

PARAGRAPH = "The crew repaired the northern pier in less than a week, and the first boat tied up there on Friday night."
ALPHABET = set(string.printable) - set("<{}~") | set("é£")


@pytest.fixture(scope="module")
def tokenizer(tiny_bart):
    return Tokenizer(tiny_bart)


@pytest.fixture(scope="module")
def transliterator():
    return Transliterator(lambda text: "".join(filter(ALPHABET.__contains__, text)))


@given(st.integers(30, 80), st.sampled_from(["\n", "\r\n", "  \n"]))
def test_wrapped_text_has_same_tokens_and_offsets_into_itself(tokenizer, width, line_break):
    text = line_break.join(textwrap.wrap(PARAGRAPH, width))
    (source,), (target,) = tokenizer.tokenize_sources([text]), tokenizer.tokenize_targets([text], 256)
    assert [source.ids] == [target.ids] == tokenizer.encode_sources([text]) == tokenizer.encode_sources([PARAGRAPH])
    assert tokenizer.count_tokens([text]) == [len(PARAGRAPH)]
    starts, ends = [], [0]
    for word in text.split():
        starts.append(text.index(word, ends[-1]))
        ends.append(starts[-1] + len(word))
    ranges = zip(*map_words_to_tokens(Annotation("", tuple(starts), tuple(ends[1:])), source), strict=True)
    assert [tokenizer.decode_ids(source.ids[start:end]) for start, end in ranges] == text.split()


def test_target_is_one_line_with_offsets_into_reference(tokenizer):
    reference = "Pier reopens\n\nFirst boat arrives.\n\nFares stay at 40"
    (target,) = tokenizer.tokenize_targets([reference], 256)
    assert tokenizer.decode_ids(target.ids) == "Pier reopens. First boat arrives. Fares stay at 40."
    assert "".join(reference[start:end] for start, end in target.offsets[-4:-2]) == "40"


def test_space_is_restored_before_word_from_start_of_line(tokenizer):
    document = "Harbour news\n\nRepairs ended at pier.Org today.\n\nFares stay.\n\nOrg charts follow."
    summaries = ["Harbour newsRepairs ended.Fares stay.", "See pier.Org today."]
    assert tokenizer.restore_text(document, summaries) == ["Harbour news Repairs ended. Fares stay.", summaries[1]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A café paid £5.", "A café paid £5."),
        ("Tea is ₩3,500.", "Tea is W3,500."),
        ("Ольга Łuk won.", "Olga Luk won."),
        ("It was −4, p<0.05.", "It was minus 4, p less than 0.05."),
        ("Take 5 μg, not 5 mg, 1½ times.", "Take 5 mu g, not 5 mg, 1 1/2 times."),
    ],
)
def test_missing_characters_are_spelled_and_restored(transliterator, text, expected):
    assert transliterator.transliterate_text(text)[0] == expected
    assert transliterator.restore_words(text, [expected]) == [text]


def test_amount_regains_currency_unless_number_is_ambiguous(transliterator):
    document = "Tea is ₩350 and cake is ₩900 at 900 shops."
    summaries = ["Tea is 350.", "Tea is $350, not 1,350.", "Cake is W900 at 900 shops."]
    expected = ["Tea is ₩350.", "Tea is ₩350, not 1,350.", "Cake is ₩900 at 900 shops."]
    assert transliterator.restore_words(document, summaries) == expected


@given(st.text("ab 1.é₩Жμ<{½東\u200b", max_size=30))
def test_transliteration_has_only_known_characters_and_ordered_indices(transliterator, text):
    result, indices = transliterator.transliterate_text(text)
    assert set(result) <= ALPHABET and len(indices) == len(result) and list(indices) == sorted(indices)
    assert [index for index in indices if text[index] == "."] == [i for i, char in enumerate(text) if char == "."]
