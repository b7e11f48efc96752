"""The checker's results for wrapped and formatted text, with stub models."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from word_models import (
    LIST_MARKERS,
    TENNIS_ARTICLE,
    format_list,
    generate_documents,
    generate_summaries,
    list_findings,
    wrap_lines,
)

from faithsum.checking.article import Article
from faithsum.text.sentences import split_sentences


def compute_normalized_result(checker, document, summary):
    """Return the risk, the note and the findings without their ranges, after validating those."""
    (result,) = checker.check(document, [summary])
    findings = []
    for finding in result.findings:
        assert summary[finding.start : finding.end] == finding.text
        assert not finding.evidence or document[finding.evidence_start : finding.evidence_end] == finding.evidence
        findings.append((finding.text.split(), finding.kind, finding.evidence.split(), finding.suggestion))
    return result.entity_risk, result.note, findings


@given(generate_documents(), generate_summaries(), st.integers(40, 120), st.integers(40, 120))
def test_result_is_independent_of_wrapping(checker, document, summary, document_width, summary_width):
    wrapped_texts = wrap_lines(document, document_width), wrap_lines(summary, summary_width)
    assert compute_normalized_result(checker, *wrapped_texts) == compute_normalized_result(checker, document, summary)


@given(generate_documents(), generate_summaries(), st.sampled_from(LIST_MARKERS), st.sampled_from(["", " [7]"]))
def test_result_is_independent_of_formatting(checker, document, summary, marker, citation):
    items = format_list([sentence + citation for sentence in split_sentences(summary)], marker)
    actual = compute_normalized_result(checker, document, f"Here is a summary in 55 words:\n\n{items}")
    assert actual == compute_normalized_result(checker, document, summary)


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("## Match Report\n**Final Score:** Brandt beat Okafor.", []),
        ("Brandt: Yes, it was a close match.", []),
        ("**Nadia Ruiz:** The match was very close today.", ["Nadia Ruiz"]),
        ("- **Prize Money:** up 4%", ["4"]),
        ("**Fans** cheered [2] in *Oslo*.", ["Oslo"]),
    ],
)
def test_labels_and_markup_give_only_findings_of_content(checker, summary, expected):
    assert [text for text, _, _ in list_findings(checker, summary)] == expected


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("**Weather:** The fans sat in the rain.", "The fans sat in the rain."),
        ("**Ticket sales:** up by a third", "Ticket sales: up by a third"),
        ("**Brandt:** The fans were very loud.", "Brandt said The fans were very loud."),
        ("Police: The fans were very loud.", "Police said The fans were very loud."),
    ],
)
def test_hypothesis_keeps_a_label_that_is_a_subject_or_a_speaker(checker, summary, expected):
    (analysis,) = checker.analyze_summaries(TENNIS_ARTICLE, [summary])
    assert analysis.claims[0].build_hypothesis([], analysis.article) == expected


def test_capitals_in_a_heading_make_no_proper_noun():
    article = Article("# Annual Harbour Report\n\nThe report praises Lisbon.")
    assert [article.is_proper_noun(key) for key in ("report", "lisbon")] == [False, True]
