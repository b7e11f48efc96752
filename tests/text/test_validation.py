import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum.errors import FaithsumError
from faithsum.text.validation import validate_text_lists


@given(st.lists(st.tuples(st.text("ab ", max_size=3), st.text("ab ", max_size=3)), max_size=5))
def test_iterables_become_lists_in_argument_order(pairs):
    summaries, documents = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    assert validate_text_lists(summaries=iter(summaries), documents=tuple(documents)) == [summaries, documents]


@pytest.mark.parametrize(
    ("summaries", "message"),
    [
        ("ab", "`summaries` must be a list of strings, got one string"),
        (["a", None], "`summaries` must be a list of strings, got NoneType at index 1"),
        (["a"], "equal lengths, got 2 documents and 1 summaries"),
    ],
)
def test_error_names_the_parameter_and_the_cause(summaries, message):
    with pytest.raises(FaithsumError, match=message):
        validate_text_lists(documents=["a", "b"], summaries=summaries)
