"""The resumable runner of the generation stages, which writes a `Summary` for each test example."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from faithsum.corpus.records import Example, Summary
from faithsum.decoding.chunking import generate_best_summaries
from faithsum.decoding.loading import load_summarizer
from faithsum.decoding.summarizer import Summarizer
from faithsum.runtime.cluster import ClusterSettings
from faithsum.runtime.hardware import InferenceChoice, select_device
from faithsum.runtime.sharding import Job, process_chunks
from faithsum.storage.artifacts import count_records, read_records, write_records
from faithsum.storage.fingerprints import compute_fingerprint
from faithsum.storage.resume import open_work_directory, write_directory_atomically
from faithsum.workspace.layout import get_resume_directory, resolve_model_name

_CUDA_CHUNK_FACTOR = 32


def generate_summaries(
    worker: partial[Any],
    test_directory: Path,
    record_type: type,
    output_directory: Path,
    cluster: ClusterSettings,
    *,
    cpu_chunk_size: int,
    other_models: Sequence[str] = (),
) -> None:
    """Summarize a test split, keeping the finished chunks of an interrupted run on any hardware.

    Args:
        worker: Opens the summarizer. Its first argument is the model's hub name or absolute directory.
        test_directory: The directory of the input records.
        record_type: The dataclass of the input records.
        output_directory: The directory of the summaries, which is replaced atomically.
        cluster: Selects this process or a Ray cluster.
        cpu_chunk_size: The number of records per chunk on a CPU. An interruption loses the chunks in progress.
        other_models: The names of any other models that the worker loads.
    """
    chunk_size = cpu_chunk_size * (_CUDA_CHUNK_FACTOR if select_device().type == "cuda" else 1)
    model_name, *settings = worker.args
    models = [resolve_model_name(name) for name in (model_name, *other_models)]
    fingerprint = compute_fingerprint(test=test_directory, models=models, settings=settings, options=worker.keywords)
    with open_work_directory(get_resume_directory(output_directory), fingerprint) as work_directory:
        summaries = process_chunks(
            Job(work_directory, cluster),
            worker,
            read_records(test_directory, record_type),
            Summary,
            chunk_size=chunk_size,
            record_count=count_records(test_directory),
            description=f"Generating {output_directory.name} on {output_directory.parent.name}",
        )
        with write_directory_atomically(output_directory, work_directory) as staging_directory:
            write_records(staging_directory, Summary, summaries)


def build_summary_records(summarizer: Summarizer, examples: list[Example], summaries: list[str]) -> list[Summary]:
    """Pair summaries with their examples.

    Args:
        summarizer: The model that generated the summaries.
        examples: The summarized examples.
        summaries: One summary per example.

    Returns:
        One record per example, marked as truncated if the document exceeds the window of `summarizer`.
    """
    token_counts = summarizer.count_tokens([example.document for example in examples])
    results = zip(examples, summaries, token_counts, strict=True)
    return [Summary(example.id, summary, token_count > summarizer.window) for example, summary, token_count in results]


@contextmanager
def open_summary_worker(
    model_name: str, precision: InferenceChoice
) -> Iterator[Callable[[list[Example]], list[Summary]]]:
    """Load a summarizer. As in the papers, documents are truncated to the model's window.

    Args:
        model_name: A hub name or a directory.
        precision: The summarizer's precision.

    Yields:
        A function that returns one `Summary` per example.
    """
    with load_summarizer(model_name, precision) as summarizer:

        def summarize_examples(examples: list[Example]) -> list[Summary]:
            summaries = generate_best_summaries(summarizer, [example.document for example in examples])
            return build_summary_records(summarizer, examples, summaries)

        yield summarize_examples
