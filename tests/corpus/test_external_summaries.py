"""Summaries that are read from an external system's file."""

import pytest

import faithsum
from faithsum.corpus.external_summaries import read_file_summaries
from faithsum.corpus.records import Example


def test_file_summaries_are_matched_by_document_and_must_be_complete(tmp_path):
    path = tmp_path / "system.csv"
    path.write_text("document,summary\nSecond  text,two\nFirst text,one\n")
    examples = [Example("1", "First text", ""), Example("2", "Second text", "")]
    assert [row.summary for row in read_file_summaries(path, examples)] == ["one", "two"]
    with pytest.raises(faithsum.FaithsumError, match='no summaries of the test article "3"'):
        list(read_file_summaries(path, [Example("3", "Third text", "")]))


@pytest.mark.parametrize("key_column", ["document", "id"])
def test_file_is_normalized_as_the_corpus_is(tmp_path, key_column):
    path = tmp_path / "system.csv"
    path.write_text(f"{key_column},summary\nRene\u0301e,A\xa0cafe\u0301.\n", "utf-8")
    (summary,) = read_file_summaries(path, [Example("Ren\u00e9e", "Ren\u00e9e", "")])
    assert summary.summary == "A caf\u00e9."
