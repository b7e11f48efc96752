"""The record of edits against plain string slicing."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from faithsum.guard.records import Edit
from faithsum.guard.revision import Revision


@given(st.text("ab ", min_size=1, max_size=12), st.data())
def test_edits_compose_like_successive_slicing(original, data):
    revision, expected = Revision(original), original
    for replacement in data.draw(st.lists(st.text("abc", max_size=4), max_size=6)):
        if expected:
            start = data.draw(st.integers(0, len(expected) - 1))
            end = data.draw(st.integers(start + 1, len(expected)))
            revision = revision.replace_ranges([(start, end, replacement)], "name")
            expected = expected[:start] + replacement + expected[end:]
    assert revision.text == expected
    assert all(original[edit.start : edit.end] == edit.text != edit.replacement for edit in revision.edits)
    assert all(left.end <= right.start for left, right in pairwise(revision.edits))


def test_merged_edit_has_reason_of_outer_edit():
    inner_first = Revision("Al won.").replace_ranges([(0, 2, "Alan")], "name")
    outer_first = Revision("Al won.").replace_ranges([(0, 7, "Bo lost.")], "unsupported_sentence")
    expected = (Edit(0, 7, "Al won.", "Bob lost.", "unsupported_sentence"),)
    assert inner_first.replace_ranges([(0, 9, "Bob lost.")], "unsupported_sentence").edits == expected
    assert outer_first.replace_ranges([(0, 2, "Bob")], "name").edits == expected
