"""The worker of the stages that generate with the guard."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from faithsum.corpus.records import Example, Summary
from faithsum.decoding.loading import load_summarizer
from faithsum.guard.guard import Guard
from faithsum.guard.settings import GuardSettings
from faithsum.runtime.hardware import InferenceChoice
from faithsum.workspace.summaries import build_summary_records


@contextmanager
def open_guarded_worker(
    model_name: str, precision: InferenceChoice, settings: GuardSettings
) -> Iterator[Callable[[list[Example]], list[Summary]]]:
    """Load a summarizer and the guard. Documents are truncated to the model's window, as they are without the guard.

    Args:
        model_name: A hub name or a directory.
        precision: The summarizer's precision.
        settings: The guard's settings.

    Yields:
        A function that returns one `Summary` per example.
    """
    with load_summarizer(model_name, precision, cache_encodings=True) as summarizer:
        guard = Guard(summarizer, settings)

        def summarize_examples(examples: list[Example]) -> list[Summary]:
            documents = [example.document for example in examples]
            results = guard.summarize_documents(documents, [[document] for document in documents])
            return build_summary_records(summarizer, examples, [result.summary for result in results])

        yield summarize_examples
