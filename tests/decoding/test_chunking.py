"""Summarization of documents that exceed the model's window."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from faithsum.decoding.chunking import split_into_chunks, summarize_documents


class PrefixSummarizer:
    """A stub with a window of 40 characters, whose summary is the first 5."""

    window = 40

    def __init__(self):
        self.inputs = []

    def count_tokens(self, texts):
        return [len(text) for text in texts]

    def generate_candidates(self, documents):
        self.inputs += documents
        return [[document[:5]] for document in documents]


@given(st.text("ab .\nÉ語。", max_size=400))
def test_chunks_fit_window_and_preserve_text(text):
    chunks = split_into_chunks(PrefixSummarizer(), text)
    assert all(len(chunk) <= 40 for chunk in chunks)
    assert "".join("".join(chunks).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "text", ["Rain fell in town. " * 2500 + "Zed.", "word " * 3000 + "Zed"], ids=["words", "sentence"]
)
def test_end_of_long_document_reaches_model(text):
    summarizer = PrefixSummarizer()
    assert summarize_documents(summarizer, ["", text, "Short one."]) == ["", text[:5], "Short"]
    assert any("Zed" in chunk for chunk in summarizer.inputs)
