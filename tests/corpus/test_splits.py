import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from faithsum.corpus.settings import DataSettings
from faithsum.corpus.splits import (
    DUPLICATE,
    TEST,
    TRAIN,
    VALIDATION,
    RowDigests,
    assign_splits,
    hash_document,
)

DOCUMENTS = st.lists(st.integers(0, 25), max_size=60)
FRACTIONS = st.floats(0.01, 0.49)


def assign_text_splits(texts, source_splits=None, **settings):
    digests = np.array([hash_document(str(text), 0) for text in texts], dtype=np.uint64)
    rows = RowDigests(np.array(source_splits or [TRAIN] * len(texts), dtype=np.int8), digests, digests, digests)
    return assign_splits(rows, DataSettings(**settings)).tolist()


@given(DOCUMENTS, FRACTIONS, FRACTIONS)
@example([0, 0, 1, 2], 0.25, 0.375)
def test_duplicates_share_a_split_and_three_documents_fill_all_splits(texts, validation_fraction, test_fraction):
    splits = assign_text_splits(texts, validation_share=validation_fraction, test_share=test_fraction)
    assert len(set(zip(texts, splits, strict=True))) == len(set(texts))
    assert (set(splits) == {TRAIN, VALIDATION, TEST}) == (len(set(texts)) >= 3)


@given(st.integers(10, 300), FRACTIONS, st.floats(0.01, 0.3))
def test_sizes_are_exact_without_duplicates(row_count, validation_fraction, test_fraction):
    splits = assign_text_splits(range(row_count), validation_share=validation_fraction, test_share=test_fraction)
    assert splits.count(VALIDATION) == max(1, round(validation_fraction * row_count))
    assert splits.count(TEST) == max(1, round(test_fraction * row_count))


@given(DOCUMENTS)
def test_splits_are_independent_of_row_order(texts):
    assert assign_text_splits(texts) == assign_text_splits(texts[::-1])[::-1]


@given(st.lists(st.tuples(st.integers(0, 25), st.sampled_from([TRAIN, VALIDATION, TEST])), min_size=1))
def test_only_training_duplicates_of_held_out_rows_are_dropped(rows):
    held_out = {text for text, split in rows if split != TRAIN}
    splits = assign_text_splits([text for text, _ in rows], [split for _, split in rows])
    for (text, source_split), assigned_split in zip(rows, splits, strict=True):
        assert (
            assigned_split == source_split
            if source_split != TRAIN
            else (assigned_split == DUPLICATE) == (text in held_out)
        )
