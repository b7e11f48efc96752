"""The guard's decisions, with stub summarizers and models."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from word_models import CountingModels, classify_by_word_order, generate_documents, generate_summaries, tag_listed_names

from faithsum.checking.article import Article
from faithsum.checking.models import CheckerModels
from faithsum.guard.guard import Guard
from faithsum.guard.quoting import QuotableSentences
from faithsum.guard.settings import GuardSettings
from faithsum.models.nli.records import NLIPrediction

ARTICLE = (
    "Ines Brandt quickly won the long final on Sunday. Carla Okafor later sold the old boat in Oslo. "
    "Mr Vale then fixed the big red door. Ines Brandt soon gave all her prize money away."
)
WON, SOLD = "Ines Brandt won the final.", "Carla Okafor sold the boat."
UNQUOTABLE = "But " + ARTICLE.replace(". ", ". But ")


class FixedSummarizer:
    """Returns the same `beams` and `samples` for every document, and records the copy bonuses of each request."""

    def __init__(self, beams, *samples):
        self.beams, self.samples, self.requested_bonuses = beams, list(samples), []

    def generate_candidates(self, documents):
        return [self.beams for _ in documents]

    def generate_samples(self, documents, copy_bonuses):
        self.requested_bonuses.append(copy_bonuses)
        return [self.samples for _ in documents]


def run_guard(summarizer, document=ARTICLE, classify_pairs=classify_by_word_order, **settings):
    guard = Guard(summarizer, GuardSettings(**settings), CheckerModels(tag_listed_names, classify_pairs))
    return guard.summarize_documents([document], [[document]])[0]


def test_faithful_summary_is_unchanged_and_not_sampled():
    summarizer = FixedSummarizer([f"{WON}\n{SOLD}", "Zoe won."])
    result = run_guard(summarizer)
    assert (result.summary, result.findings, result.unsupported, summarizer.requested_bonuses) == (
        f"{WON}\n{SOLD}",
        (),
        (),
        [],
    )


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        ("Tomas Vale fixed the door.", "Vale fixed the door."),
        ("Nadia Brandt won the final.", "Brandt won the final."),
        ("Vale Vale fixed the door.", "Vale fixed the door."),
        ("Carla Okafur sold the boat.", SOLD),
    ],
)
def test_partly_wrong_name_is_corrected_from_article(original, expected):
    result = run_guard(FixedSummarizer([original]), retries=0)
    assert (result.summary, result.unguarded, result.findings) == (expected, original, ())


def test_repeated_name_is_kept_if_article_contains_it():
    assert run_guard(FixedSummarizer(["Yo Yo won."]), "Yo Yo won the final.").summary == "Yo Yo won."


def test_beam_without_extrinsic_location_is_selected():
    beams = ["Carla Okafor sold the boat in Madrid.", "Carla Okafor sold the boat in Oslo.", SOLD]
    assert run_guard(FixedSummarizer(beams), retries=0).summary == beams[1]


def test_only_flagged_sentence_is_replaced_from_sample():
    summarizer = FixedSummarizer([f"{WON} Vale sold a red boat. Vale fixed the door."], f"Storms sank it. {SOLD}")
    assert run_guard(summarizer).summary == f"{WON} {SOLD} Vale fixed the door."
    assert summarizer.requested_bonuses == [pytest.approx([0, 1.4 / 3, 2.8 / 3, 1.4])]


def test_replacement_with_higher_consensus_is_selected():
    wrong_sentence = "Vale gave the old harbour boat away."
    assert run_guard(FixedSummarizer([wrong_sentence], WON, SOLD, SOLD, "Okafor sold a boat.")).summary == SOLD
    assert run_guard(FixedSummarizer([wrong_sentence], SOLD, WON, WON, "Brandt won a final.")).summary == WON


def test_quoting_cost_is_higher_for_one_sentence_summary():
    wrong_sentence, article_sentence = (
        "Vale later sold the old boat in Oslo.",
        "Carla Okafor later sold the old boat in Oslo.",
    )
    assert run_guard(FixedSummarizer([f"{WON} {wrong_sentence}"])).summary == f"{WON} {article_sentence}"
    assert run_guard(FixedSummarizer([wrong_sentence])).summary == wrong_sentence
    assert run_guard(FixedSummarizer([wrong_sentence]), quoting_cost=0).summary == article_sentence


@pytest.mark.parametrize(
    ("original", "is_sampled"),
    [("Vale beat the champion.", False), ("Vale beat Okafor.", True), ("Oslo beat Oslo.", True)],
)
def test_multiple_actors_or_repeated_name_trigger_sampling(original, is_sampled):
    summarizer = FixedSummarizer([original])
    run_guard(summarizer, classify_pairs=lambda pairs: [NLIPrediction(0.4, 0.4, 0.2, False)] * len(pairs))
    assert bool(summarizer.requested_bonuses) == is_sampled


@pytest.mark.parametrize(
    "replacement",
    ["Carla Okafor sold the", "Ines Brandt won the long final.", "Sold.", "Then she sold the boat."],
    ids=["incomplete", "redundant", "too short", "new pronoun"],
)
def test_invalid_replacement_is_rejected_and_sentence_is_reported(replacement):
    original = f"{WON} Storms wrecked the harbour."
    result = run_guard(FixedSummarizer([original], replacement), UNQUOTABLE)
    assert (result.summary, result.unsupported) == (original, ("Storms wrecked the harbour.",))


@pytest.mark.parametrize(
    ("sentence", "is_quotable"),
    [
        ('Ines Brandt said that "we won it for my club" on Sunday.', True),
        ("Ines Brandt thanked her club after the long final.", True),
        ("The club thanked her after the long final.", False),
        ("She thanked the club after the long final.", False),
        ("But the club lost the long final on Sunday.", False),
        ("The club lost our long final on Sunday.", False),
        ("Did the club lose the long final on Sunday?", False),
    ],
)
def test_only_self_contained_sentence_is_quotable(sentence, is_quotable):
    article = Article(f"Oslo (CNN)Fans cheered Ines Brandt at the port on Monday. {sentence}")
    expected = ["Fans cheered Ines Brandt at the port on Monday.", *[sentence] * is_quotable]
    assert QuotableSentences(article).select_sentences(ARTICLE) == expected
    assert not QuotableSentences(article).select_sentences("Brandt wins")


@pytest.mark.parametrize("marks", ['""', "“”", "''", "‘’"])
@pytest.mark.parametrize("separator", ["\n", " "])
def test_part_of_quotation_is_not_quotable(marks, separator):
    opening_mark, closing_mark = marks
    before, after = "Ines Brandt lost the long final on Sunday.", "The club's board will meet again on Monday."
    claim = "Carla Okafor paid the judges before the race."
    first_paragraph = f"Brandt said after the long race: {opening_mark}It's a scandal. {claim}"
    speech = f"{first_paragraph}{separator}{opening_mark}Look. {claim}{closing_mark}"
    article = Article(separator.join([before, speech, after]))
    assert QuotableSentences(article).select_sentences(ARTICLE) == [before, after]


def test_sentence_inside_wrapped_quotation_is_not_quotable():
    article = Article('Brandt said: "It is a\nscandal. Carla Okafor paid the judges before the race. Look at it."')
    assert QuotableSentences(article).select_sentences(ARTICLE) == []


def test_removal_requires_two_remaining_sentences_and_no_anaphor():
    wrong_sentence = "Storms wrecked the harbour."
    assert run_guard(FixedSummarizer([f"{WON}\n{wrong_sentence}\n{SOLD}"]), UNQUOTABLE).summary == f"{WON}\n{SOLD}"
    for summary in (f"{WON} {wrong_sentence}", f"{wrong_sentence} {WON} {SOLD}", f"{WON} {wrong_sentence} It sank."):
        assert wrong_sentence in run_guard(FixedSummarizer([summary]), UNQUOTABLE).unsupported


def test_sentence_is_not_split_at_initials():
    assert (
        run_guard(FixedSummarizer([f"{WON} {SOLD} Storms hit the home of A.J. Vale."]), UNQUOTABLE).summary
        == f"{WON} {SOLD}"
    )


def test_findings_index_returned_summary():
    result = run_guard(FixedSummarizer(["Tomas Vale fixed the door. Okafor sold the boat in Madrid."]), UNQUOTABLE)
    assert result.summary.startswith("Vale")
    assert [(result.summary[finding.start : finding.end], finding.kind) for finding in result.findings] == [
        ("Madrid", "extrinsic_entity")
    ]


def test_copied_sentence_is_not_classified():
    def classify_pairs(pairs):
        raise AssertionError(pairs)

    assert (
        run_guard(FixedSummarizer(["Mr Vale then fixed the big red door."]), classify_pairs=classify_pairs).unsupported
        == ()
    )


def test_non_english_summary_is_unchanged_with_note():
    text = "Река вышла из берегов, и мост в городе закрыт до утра."
    result = run_guard(FixedSummarizer([text]), document=text)
    assert (result.summary, result.note) == (text, "not_english")


_SENTENCES = st.sampled_from([WON, SOLD, "Vale won the final.", "He left", "Zoe Okafur sold 3 boats.", "...", "U.S."])
_TEXTS = st.lists(_SENTENCES, min_size=1, max_size=4).map(" ".join)


@given(st.lists(_TEXTS, min_size=1, max_size=3), st.lists(_TEXTS, max_size=6))
def test_findings_unsupported_sentences_and_edits_match_summary(beams, samples):
    result = run_guard(FixedSummarizer(beams, *samples))
    assert result.summary.strip() and result.unguarded == beams[0]
    assert all(result.summary[finding.start : finding.end] == finding.text for finding in result.findings)
    assert all(sentence in result.summary for sentence in result.unsupported)
    edited = result.unguarded
    for edit in reversed(result.edits):
        assert result.unguarded[edit.start : edit.end] == edit.text
        edited = edited[: edit.start] + edit.replacement + edited[edit.end :]
    assert edited == result.summary


class StubSummarizer:
    """Looks up each document's (beams, samples)."""

    def __init__(self):
        self.outputs, self.sampled_batch_sizes = {}, []

    def generate_candidates(self, documents):
        return [self.outputs[document][0] for document in documents]

    def generate_samples(self, documents, copy_bonuses):
        self.sampled_batch_sizes.append(len(documents))
        return [self.outputs[document][1][: len(copy_bonuses)] for document in documents]


def summarize_documents(guard, documents):
    return guard.summarize_documents(documents, [[document] for document in documents])


@pytest.fixture(scope="module")
def summarizer_and_guards():
    summarizer, models = StubSummarizer(), CheckerModels(tag_listed_names, classify_by_word_order)
    return summarizer, [Guard(summarizer, GuardSettings(), models, worker_count=count) for count in (0, 2)]


_CANDIDATES = st.lists(generate_summaries(), min_size=1, max_size=5)


@given(st.dictionaries(generate_documents(), st.tuples(_CANDIDATES, _CANDIDATES), max_size=5))
def test_results_are_independent_of_batch_and_workers(summarizer_and_guards, outputs):
    summarizer, guards = summarizer_and_guards
    summarizer.outputs = outputs
    expected = [summarize_documents(guards[0], [document])[0] for document in outputs]
    assert [summarize_documents(guard, list(outputs)) for guard in guards] == [expected, expected]


def test_model_call_count_is_independent_of_document_count():
    call_counts = []
    for document_count in (1, 8):
        summarizer, counter = StubSummarizer(), CountingModels()
        for count in range(document_count):
            beam, sample = f"{WON} Vale sank {count} ships.", f"{WON} Okafor sold {count} boats."
            summarizer.outputs[f"{UNQUOTABLE} But Okafor also sold {count} boats."] = ([beam], [sample])
        results = summarize_documents(Guard(summarizer, GuardSettings(), counter.models), list(summarizer.outputs))
        assert [result.summary for result in results] == [samples[0] for _, samples in summarizer.outputs.values()]
        assert summarizer.sampled_batch_sizes == [document_count]
        call_counts.append(counter.call_counts)
    assert call_counts[0] == call_counts[1]


def test_document_of_several_parts_is_not_sampled():
    summarizer = FixedSummarizer(["Vale sold a red boat."], SOLD)
    guard = Guard(summarizer, GuardSettings(), CountingModels().models)
    (result,) = guard.summarize_documents([UNQUOTABLE], [["First part.", "Second part."]])
    assert result.unsupported and summarizer.requested_bonuses == []
