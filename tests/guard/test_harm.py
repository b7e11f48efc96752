"""The guard changes a sentence only for a better supported one, and classifies fragments and quotations."""

import pytest
from word_models import classify_by_word_order, tag_listed_names

from faithsum.checking.article import Article
from faithsum.checking.models import CheckerModels
from faithsum.guard.corrector import Corrector
from faithsum.guard.invented_quotations import find_invented_quotations
from faithsum.guard.records import Edit
from faithsum.models.nli.records import NLIPrediction

ENTAILED, CONTRADICTED = NLIPrediction(0.98, 0.01, 0.01, False), NLIPrediction(0.01, 0.98, 0.01, False)
NEUTRAL = NLIPrediction(0.01, 0.1, 0.89, False)
DOCUMENT = "Ines Brandt quickly won the long final on Sunday. Carla Okafor later sold the old boat in Oslo."
WON, SOLD = "Ines Brandt won the final.", "Carla Okafor sold the boat."


def correct_summary(document, summary, candidates=(), classify_pair=None):
    def classify_pairs(pairs):
        return [classify_pair(*pair) for pair in pairs] if classify_pair else classify_by_word_order(pairs)

    corrector = Corrector(models=CheckerModels(tag_listed_names, classify_pairs))
    return corrector.correct_summary(document, summary, candidates)


def predict_entailment(premise, hypothesis):
    return ENTAILED


def test_name_edit_has_range_and_reason():
    result = correct_summary(DOCUMENT, f"{WON} Carla Okafur sold the boat.")
    assert result.edits == (Edit(27, 39, "Carla Okafur", "Carla Okafor", "name"),)


@pytest.mark.parametrize("given_name", ["Tomas", "Nadia"], ids=["in article", "invented"])
def test_given_name_is_not_replaced_by_that_of_relative(given_name):
    document = "Ines Vale owns a shop. Her nephew Tomas sold the boat."
    result = correct_summary(document, f"{given_name} Vale sold the boat.", classify_pair=predict_entailment)
    assert result.summary == {"Tomas": "Tomas Vale sold the boat.", "Nadia": "Vale sold the boat."}[given_name]


@pytest.mark.parametrize("name", ["Nadia Brandt", "Ines Brandl"])
def test_name_is_reported_if_corrected_sentence_is_not_entailed(name):
    result = correct_summary(DOCUMENT, f"{name} sank the ferry.")
    assert (result.edits, [finding.text for finding in result.findings]) == ((), [name])


@pytest.mark.parametrize(
    "candidate",
    [f"{WON} Ines Brandt sold the boat.", f"Brandt won on Sunday. {SOLD}"],
    ids=["unsupported", "changes a correct sentence"],
)
def test_candidate_without_findings_does_not_replace_whole_summary(candidate):
    result = correct_summary(DOCUMENT, f"{WON} Carla Okafor sold the boat in Madrid.", [candidate])
    assert result.summary.startswith(f"{WON} Carla Okafor")


def test_less_contradicted_but_unsupported_sentence_is_no_replacement():
    def classify_pair(premise, hypothesis):
        return CONTRADICTED if "burned" in hypothesis else NEUTRAL

    summary = "Okafor burned the ferry."
    result = correct_summary(DOCUMENT, summary, ["Okafor painted a ferry red."] * 9, classify_pair)
    assert (result.summary, result.unsupported) == (summary, (summary,))


def test_unrelated_article_sentence_is_no_replacement():
    summary = f"{WON} Storms wrecked the harbour wall."
    assert correct_summary(DOCUMENT, summary).summary == summary


def test_sentence_that_is_only_not_entailed_is_reported_and_kept():
    sentence = "Storms wrecked the harbour."
    summary = f"{WON} {sentence} {SOLD}"
    result = correct_summary(DOCUMENT, summary, (), lambda _, text: NEUTRAL if text == sentence else ENTAILED)
    assert (result.summary, result.unsupported) == (summary, (sentence,))


def test_sentence_that_is_split_at_abbreviation_is_not_edited():
    summary = "Carla Okafor sold the old boat to Brandt Shipp. & Haulage in Oslo."
    assert correct_summary(DOCUMENT, summary).summary == summary


@pytest.mark.parametrize(
    ("template", "expected"),
    [("- {0}\n- {2}\n- {1}", "- {0}\n- {1}"), ("- {0}\n- {2} {1}", "- {0}\n- {1}"), ("{0} {2}\n\n{1}", "{0}\n\n{1}")],
)
def test_removal_keeps_layout(template, expected):
    result = correct_summary(DOCUMENT, template.format(WON, SOLD, "Storms wrecked the harbour."))
    assert result.summary == expected.format(WON, SOLD)


def test_sentence_that_longer_premise_entails_is_supported():
    document = " ".join(f"Crews cleared the road near gate {index} again before dawn." for index in range(40))

    def classify_pair(premise, hypothesis):
        return ENTAILED if len(premise.split()) > 170 else CONTRADICTED

    result = correct_summary(document, "The crews worked hard.", (), classify_pair)
    assert (result.edits, result.unsupported) == ((), ())


@pytest.mark.parametrize(("second_prediction", "is_unsupported"), [(CONTRADICTED, True), (NEUTRAL, False)])
def test_splice_is_unsupported_if_each_source_sentence_contradicts_it(second_prediction, is_unsupported):
    sentences = ["The museum shut on Friday.", "A pool shuts in August."]
    predictions = dict(zip(sentences, [CONTRADICTED, second_prediction], strict=True))
    result = correct_summary(
        " ".join(sentences), "The museum shuts in August.", (), lambda premise, _: predictions.get(premise, ENTAILED)
    )
    assert bool(result.unsupported) == is_unsupported


def test_fragment_of_article_sentence_is_classified():
    summary = "Brandt was fined."
    result = correct_summary(f"Officials denied that {summary}", summary, (), lambda *_: CONTRADICTED)
    assert result.unsupported == (summary,)


@pytest.mark.parametrize(
    ("subject", "summary_subject", "is_reported"),
    [
        ("The niece of Carla Okafor", "Carla Okafor", True),
        ("A former gardener of Senator Carla Okafor", "Okafor", True),
        ("A lawyer for former Norway captain Carla Okafor, 40,", "Carla Okafor", True),
        ("Carla Okafor's younger brother", "Carla Okafor", True),
        ("The niece of Carla Okafor", "The niece of Okafor", False),
        ("The niece of Carla Okafor", "A relative of Okafor", False),
        ("Carla Okafor's younger brother", "Okafor's brother", False),
        ("The mayor of Oslo Carla Okafor", "Okafor", False),
        ("The mayor of Oslo said Carla Okafor", "Carla Okafor", False),
        ("Okafor was fined in May and Okafor's niece", "Okafor", False),
    ],
)
def test_predicate_of_related_person_is_reported(subject, summary_subject, is_reported):
    result = correct_summary(f"But {subject} was fined.", f"{summary_subject} has been fined.", (), predict_entailment)
    assert [finding.kind for finding in result.findings] == ["wrong_entity"] * is_reported


SPEECH = '"We were lucky," Brandt said, "and the crowd\'s noise was not fair on the others." She won 1,200 euros.'


@pytest.mark.parametrize("marks", ['""', "“”", "''", "‘’", ("`` ", " ''")])
@pytest.mark.parametrize(
    ("quotation", "expected"),
    [
        ("we were lucky, and the crowd's noise was not fair", []),
        ("the crowd's noise ... not fair on [her rivals]", []),
        ("1,200 euros", []),
        ("the crowd's noise was fair", ["the crowd's noise was fair"]),
        ("We were lucky. It was rigged.", ["It was rigged"]),
    ],
)
def test_quoted_phrases_are_looked_up_in_article(marks, quotation, expected):
    summary = f"Brandt's view in the '90s was {marks[0]}{quotation}{marks[1]} after the players' final."
    spans = find_invented_quotations(summary, Article(SPEECH))
    assert [span.get_text(summary).strip("`' ") for span in spans] == expected


def test_entailed_sentence_with_invented_quotation_is_unsupported():
    summary = 'Brandt said they were "very fortunate".'
    assert correct_summary(SPEECH, summary, (), predict_entailment).unsupported == (summary,)
