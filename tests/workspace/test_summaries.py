"""The worker of the generation stages."""

from faithsum.corpus.records import Example
from faithsum.workspace.summaries import open_summary_worker


def test_worker_marks_truncated_documents(tiny_bart):
    with open_summary_worker(tiny_bart, "fp32") as summarize_examples:
        summaries = summarize_examples([Example("fits", "x" * 254, ""), Example("long", "x" * 255, "")])
    assert [summary.truncated for summary in summaries] == [False, True]
