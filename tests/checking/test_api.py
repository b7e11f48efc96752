"""The checker's API, with stub models."""

import math
from collections import Counter

import pytest
from word_models import TENNIS_ARTICLE, list_findings

from faithsum.checking.api import AnalysisOptions, Checker, check, check_rows
from faithsum.checking.models import CheckerModels
from faithsum.errors import FaithsumError


def test_risk_increases_with_error(checker):
    wrong_result, correct_result = checker.check(TENNIS_ARTICLE, ["Okafor won £1,240,000.", "Brandt won £1,240,000."])
    assert correct_result.entity_risk < 0.5 < wrong_result.entity_risk


def record_nli_pairs(models, recorded_pairs):
    def classify_pairs(pairs):
        recorded_pairs.extend(pairs)
        return models.classify_pairs(pairs)

    return CheckerModels(models.tag_names, classify_pairs)


def test_repeated_summary_is_classified_once(models):
    recorded_pairs = []
    checker = Checker(models=record_nli_pairs(models, recorded_pairs))
    checker.check(TENNIS_ARTICLE, ["Brandt beat Okafor."] * 3)
    checker.check(TENNIS_ARTICLE, ["Brandt beat Okafor."])
    assert len(recorded_pairs) == 1


def test_nli_input_length_is_bounded(models):
    recorded_pairs = []
    checker = Checker(models=record_nli_pairs(models, recorded_pairs))
    document = "The council met to talk about the bins again. " * 11_000 + TENNIS_ARTICLE
    assert list_findings(checker, "Okafor won £1,240,000.", document) == [("Okafor", "wrong_entity", "Brandt")]
    long_sentence = "the fans and the players went on and on " * 375 + "to Oslo"
    assert list_findings(checker, long_sentence, long_sentence.replace("Oslo", "Lisbon"))[0][0] == "Oslo"
    assert max(len(f"{premise} {hypothesis}".split()) for premise, hypothesis in recorded_pairs) < 400


@pytest.mark.parametrize(
    ("document", "summary", "note"),
    [
        (" ", "Brandt won.", "empty_document"),
        ("Die Stadt hat den Vertrag mit der Firma nicht verlängert.", "Vertrag endet.", "not_english"),
        ("Le maire a démissionné mardi après un audit des comptes.", "Le maire part.", "not_english"),
        ("市长周二辞职。审计发现合同有问题。", "市长辞职。", "not_english"),
        (TENNIS_ARTICLE, "Брандт выиграла финал.", "not_english"),
    ],
)
def test_uncheckable_pair_raises_or_gets_note(checker, document, summary, note):
    with pytest.raises(FaithsumError, match="index 1"):
        check([TENNIS_ARTICLE, document], ["Brandt won.", summary], checker)
    notes = Counter()
    (row,) = check_rows([{"id": "7", "document": document, "summary": summary}], notes, checker)
    assert (row["id"], row["entity_risk"], row["check_note"], notes) == ("7", None, note, {note: 1})


def test_empty_summary_has_zero_risk(checker):
    (result,) = check([TENNIS_ARTICLE], [""], checker)
    assert (result.entity_risk, result.findings, result.note) == (0, (), "empty_summary")


def test_check_preserves_order_of_interleaved_documents(checker):
    results = check([TENNIS_ARTICLE, "Nadia Ruiz cheered.", TENNIS_ARTICLE], ["Nadia Ruiz cheered."] * 3, checker)
    assert [len(result.findings) for result in results] == [1, 0, 1]


@pytest.mark.parametrize(("documents", "summaries"), [("text", "text"), (["a"], []), ([None], ["a"])])
def test_check_rejects_invalid_arguments(checker, documents, summaries):
    with pytest.raises(FaithsumError):
        check(documents, summaries, checker)


def test_analysis_has_sentence_scores_and_same_findings_as_check(checker):
    summary = "Brandt beat Okafor. Okafor won £1,240,000."
    (analysis,) = checker.analyze_summaries(TENNIS_ARTICLE, [summary])
    # The stub gives the predicted label a probability of 0.99, and each other label 0.005.
    high, low = math.log(0.99 / 0.01), math.log(0.005 / 0.995)
    assert [claim.entailment_log_odds for claim in analysis.claims] == pytest.approx([high, low])
    assert [claim.contradiction_log_odds for claim in analysis.claims] == pytest.approx([low, high])
    assert [[error.suggestion for error in errors] for errors in analysis.errors_by_claim] == [[], ["Brandt"]]
    assert analysis.findings == checker.check(TENNIS_ARTICLE, [summary])[0].findings


@pytest.mark.parametrize(
    ("classified_sentences", "expected"),
    [("all", [True, True]), ("abstractive", [False, True]), ("none", [False, False])],
)
def test_options_select_classified_sentences(models, classified_sentences, expected):
    recorded_pairs = []
    checker = Checker(models=record_nli_pairs(models, recorded_pairs))
    options = AnalysisOptions(classified_sentences, substitute_entities=False)
    (analysis,) = checker.analyze_summaries(
        TENNIS_ARTICLE, ["Tomas Lindqvist is a dentist. Okafor won £1,240,000."], options
    )
    assert [claim.is_classified for claim in analysis.claims] == expected
    assert (len(recorded_pairs), analysis.findings) == (sum(expected), ())


@pytest.mark.parametrize(("classified_sentences", "message"), [("some", "got 'some'"), ("none", "substitute_entities")])
def test_invalid_options_are_rejected(classified_sentences, message):
    with pytest.raises(FaithsumError, match=message):
        AnalysisOptions(classified_sentences)


def test_analysis_rejects_empty_document(checker):
    with pytest.raises(FaithsumError, match="`document`"):
        checker.analyze_summaries(" ", ["Brandt won."])
