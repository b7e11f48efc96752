"""Headline examples with their facts, and the statistics that the FTSum slides report for them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from faithsum.annotation.corenlp import validate_failure_rate
from faithsum.annotation.facts import (
    ExtractedFacts,
    SentenceFacts,
    merge_sentence_facts,
    open_fact_extractor,
    tokenize_sentences,
)
from faithsum.annotation.records import HeadlineExample
from faithsum.annotation.settings import FactSettings
from faithsum.annotation.tasks import RecordPlan
from faithsum.corpus.records import Example


def normalize_words(text: str) -> str:
    """Normalize a text to FTSum's input format.

    Args:
        text: Raw or tokenized text.

    Returns:
        Its lower-cased words, joined by single spaces.
    """
    return " ".join(tokenize_sentences(text)).lower()


def _build_headline_example(example: Example, extracted: ExtractedFacts) -> HeadlineExample:
    facts, failure = extracted
    lowercase_facts = tuple(fact.lower() for fact in facts)
    return HeadlineExample(
        example.id, normalize_words(example.document), normalize_words(example.summary), lowercase_facts, failure
    )


def attach_facts(
    extract: Callable[[Sequence[str]], list[ExtractedFacts]], examples: list[Example]
) -> list[HeadlineExample]:
    """Convert examples to headline examples with the facts of their documents.

    Args:
        extract: A function from `open_fact_extractor`.
        examples: The examples to convert.

    Returns:
        One lower-cased, tokenized record for each example.
    """
    extracted = extract([example.document for example in examples])
    return [_build_headline_example(*pair) for pair in zip(examples, extracted, strict=True)]


def plan_facts(example: Example) -> RecordPlan[SentenceFacts, HeadlineExample]:
    """Plan one example's record in the facts stage.

    Args:
        example: A headline example.

    Returns:
        A plan with one text for each sentence of the document.
    """
    return RecordPlan(
        tokenize_sentences(example.document),
        lambda results: _build_headline_example(example, merge_sentence_facts(results)),
    )


@contextmanager
def open_fact_worker(
    settings: FactSettings, url: str | None
) -> Iterator[Callable[[list[Example]], list[HeadlineExample]]]:
    """Bind `attach_facts` to a CoreNLP server, which starts at the first request.

    Args:
        settings: The fact rules' settings and the server's limits.
        url: A server that the user runs, or None to start one.

    Yields:
        A function from examples to headline examples.
    """
    with open_fact_extractor(settings, url) as extract:
        yield lambda examples: attach_facts(extract, examples)


def compute_fact_statistics(examples: Iterable[HeadlineExample], settings: FactSettings) -> dict[str, Any]:
    """Compute the facts stage's statistics.

    Args:
        examples: At least one record.
        settings: The failure limit.

    Returns:
        The number of sentences, of failures by reason and of sentences without facts; the mean word and fact counts;
        and the copy rates. A copy rate is the fraction of the sentences' or facts' words that occur in the headline.

    Raises:
        FaithsumError: If more than `max_failed_share` of the examples failed.
    """
    totals: Counter[str] = Counter()
    failure_counts: Counter[str] = Counter()
    for example in examples:
        headline_words = set(example.headline.split())
        for name, text in (("sentence", example.sentence), ("fact", " ".join(example.facts))):
            totals[f"{name}_words"] += len(words := text.split())
            totals[f"{name}_copied"] += sum(word in headline_words for word in words)
        totals.update(sentences=1, facts=len(example.facts), without_facts=int(not example.facts))
        failure_counts.update([example.failure] if example.failure else [])
    validate_failure_rate(failure_counts, totals["sentences"], settings)
    return {
        "sentences": totals["sentences"],
        "failed": dict(failure_counts),
        "without_facts": totals["without_facts"],
        **{f"mean_{name}": totals[name] / totals["sentences"] for name in ("sentence_words", "fact_words", "facts")},
        **{
            f"{name}_copy_rate": totals[f"{name}_copied"] / max(1, totals[f"{name}_words"])
            for name in ("sentence", "fact")
        },
    }
