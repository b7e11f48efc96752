"""Deterministic stubs of the checker's NER and NLI models, and strategies for texts that they understand."""

import textwrap
from collections import Counter

from hypothesis import strategies as st

from faithsum.checking.models import CheckerModels
from faithsum.models.ner import NameTag
from faithsum.models.nli.records import NLIPrediction
from faithsum.text.words import find_words

PEOPLE = {"ines", "brandt", "brandl", "carla", "okafor", "tomas", "lindqvist", "chris", "christopher", "vale"}
PEOPLE |= {"nadia", "ruiz", "okafur", "zoe", "zoë"}
LOCATIONS = {"lisbon", "madrid", "oslo", "portugal", "britain"}


def tag_listed_names(texts):
    """Tag the words in `PEOPLE` and `LOCATIONS`, case-insensitively like the real model."""
    tags_by_text = []
    for text in texts:
        tags, previous_type = [], None
        for word in find_words(text):
            entity_type = "PER" if word.key in PEOPLE else "LOC" if word.key in LOCATIONS else None
            if entity_type:
                tags.append(
                    NameTag(word.start, word.end, f"{'I' if entity_type == previous_type else 'B'}-{entity_type}")
                )
            previous_type = entity_type
        tags_by_text.append(tags)
    return tags_by_text


def classify_by_word_order(pairs):
    """Predict entailment if the hypothesis is a subsequence of one sentence of the premise, or else contradiction."""
    predictions = []
    for premise, hypothesis in pairs:
        required_keys = [word.key for word in find_words(hypothesis)]
        key_iterators = [iter([word.key for word in find_words(sentence)]) for sentence in premise.split(". ")]
        is_entailed = any(all(key in keys for key in required_keys) for keys in key_iterators)
        predictions.append(NLIPrediction(*((0.99, 0.005) if is_entailed else (0.005, 0.99)), 0.005, False))
    return predictions


class CountingModels:
    """The two stubs as `models`, with the number of calls of each."""

    def __init__(self):
        self.call_counts = Counter()
        self.models = CheckerModels(
            self._count_calls("ner", tag_listed_names), self._count_calls("nli", classify_by_word_order)
        )

    def _count_calls(self, name, function):
        def call_model(inputs):
            self.call_counts[name] += 1
            return function(inputs)

        return call_model


TENNIS_ARTICLE = (
    "On Sunday Ines Brandt beat Carla Okafor in Lisbon. Brandt won £1,240,000 and thanked her coach. "
    "Later Christopher Vale, of the World Tennis Union, flew to Madrid with twenty-one Portuguese fans. "
    "The U.K. sent Zoë Lindqvist, who broke her racket. Tomas Lindqvist is a dentist."
)


def list_findings(checker, summary, document=TENNIS_ARTICLE):
    (result,) = checker.check(document, [summary])
    return [(finding.text, finding.kind, finding.suggestion) for finding in result.findings]


def _generate_sentences():
    subjects = ["Ines Brandt", "Carla Okafor", "Mr Vale", "Tomas Vale", "Okafur", "She", "He"]
    predicates = ["won the long final", "sold 3 old boats", "sold 40 old boats", "thanked Nadia Ruiz and her club"]
    endings = ["in Oslo.", "in Lisbon on Sunday.", "on Monday."]
    return st.tuples(*map(st.sampled_from, (subjects, predicates, endings))).map(" ".join)


def generate_documents():
    """Return a strategy for documents, from so few phrases that summaries share them."""
    return st.lists(_generate_sentences(), max_size=6).map(" ".join)


def generate_summaries():
    return st.lists(_generate_sentences(), max_size=3).map(" ".join)


LIST_MARKERS = ["- ", "* ", "+ ", "• ", "  - ", "{number}. ", "{number}) ", "({number}) ", "{letter}) "]


def format_list(items, marker):
    """Put each item on its own line, after `marker` formatted with its number or letter."""
    return "\n".join(
        marker.format(number=index + 1, letter=chr(ord("a") + index)) + item for index, item in enumerate(items)
    )


def wrap_lines(text, width):
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))
