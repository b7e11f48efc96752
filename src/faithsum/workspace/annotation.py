"""The runner of the CoreNLP stages: it computes the results that the cache lacks, then writes each split."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Generic

from more_itertools import chunked
from tqdm import tqdm

from faithsum.annotation.cache import ResultCache
from faithsum.annotation.tasks import Record, RecordPlan, Result, TextProcessor
from faithsum.corpus.records import Example
from faithsum.runtime.cluster import ClusterSettings
from faithsum.runtime.sharding import Job, map_chunks
from faithsum.storage.artifacts import count_records, read_records, write_json, write_records
from faithsum.storage.resume import write_stage_directory
from faithsum.workspace.layout import COUNTS_FILE, DATA, get_resume_directory

_LOOKUP_BATCH_SIZE = 256
# A worker's memory besides the Java heap: the JVM's code and metadata, and Python.
_NON_HEAP_GIGABYTES = 1


@dataclass(frozen=True, slots=True)
class CoreNLPStage(Generic[Result, Record]):
    """The definition of a stage that runs CoreNLP.

    Attributes:
        splits: The names of the splits to process.
        plan_records: Yields one plan for each example, given a split's name and examples. It is called twice.
        processor: Computes the results that the plans require.
        record_type: The class of the output records.
        compute_counts: Computes the content of `_counts.json` from all records, or raises if too many failed.
    """

    splits: Sequence[str]
    plan_records: Callable[[str, Iterable[Example]], Iterable[RecordPlan[Result, Record]]]
    processor: TextProcessor[Result]
    record_type: type[Record]
    compute_counts: Callable[[Iterable[Record]], dict[str, Any]]


def get_corenlp_cache_path() -> Path:
    """Return the workspace's cache file, which git ignores.

    Returns:
        A path under `DVC_ROOT`, which names the main workspace even while an experiment runs in a temporary copy.
    """
    return Path(os.environ.get("DVC_ROOT", "")) / DATA / ".cache" / "corenlp.sqlite"


def process_splits(
    stage: CoreNLPStage[Result, Record], corpus_directory: Path, output_directory: Path, cluster: ClusterSettings
) -> None:
    """Write a record for each example, and the stage's counts.

    Only this process opens the cache. If no text is missing, neither Ray nor CoreNLP starts.

    Args:
        stage: The stage's definition.
        corpus_directory: The directory with the `Example` shards of each split.
        output_directory: The stage's output, which is replaced atomically.
        cluster: Selects this process or Ray, and a local or external CoreNLP server.

    Raises:
        FaithsumError: If CoreNLP or the cache is unusable, or too many texts fail. Finished results stay cached.
    """

    def plan_split(split: str) -> Iterable[RecordPlan[Result, Record]]:
        return stage.plan_records(split, read_records(corpus_directory / split, Example))

    cache = ResultCache(get_corenlp_cache_path(), stage.processor)
    example_count = sum(count_records(corpus_directory / split) for split in stage.splits)
    heap_gigabytes = 0 if cluster.corenlp_url else stage.processor.server_settings.heap_gigabytes
    with write_stage_directory(output_directory, get_resume_directory(output_directory)) as staging_directory:
        job = Job(staging_directory, cluster, uses_gpu=False, memory_gigabytes=heap_gigabytes + _NON_HEAP_GIGABYTES)
        plans = chain.from_iterable(map(plan_split, stage.splits))
        with tqdm(desc=f"CoreNLP on {corpus_directory.name}", total=example_count, unit="doc") as progress:
            _fill_cache(cache, stage.processor, _find_missing_texts(cache, plans, progress), job)
        for split in stage.splits:
            write_records(staging_directory / split, stage.record_type, _build_records(cache, plan_split(split)))
        records = chain.from_iterable(
            read_records(staging_directory / split, stage.record_type) for split in stage.splits
        )
        write_json(staging_directory / COUNTS_FILE, stage.compute_counts(records))


def _find_missing_texts(
    cache: ResultCache[Result], plans: Iterable[RecordPlan[Result, Record]], progress: tqdm
) -> Iterator[str]:
    for batch in chunked(plans, _LOOKUP_BATCH_SIZE):
        missing_texts = set(cache.find_missing_texts(text for plan in batch for text in plan.texts))
        for plan in batch:
            for text in plan.texts:
                if text in missing_texts:
                    missing_texts.remove(text)
                    yield text
            progress.update()


def _fill_cache(cache: ResultCache[Result], processor: TextProcessor[Result], texts: Iterator[str], job: Job) -> None:
    if (first_text := next(texts, None)) is None:
        return
    worker = partial(processor.open_worker, job.cluster.corenlp_url)
    pending = ((chunk, chunk) for chunk in chunked(chain([first_text], texts), processor.chunk_size))
    for chunk, results in map_chunks(job, worker, pending):
        cache.write_results(chunk, results)


def _build_records(cache: ResultCache[Result], plans: Iterable[RecordPlan[Result, Record]]) -> Iterator[Record]:
    for batch in chunked(plans, _LOOKUP_BATCH_SIZE):
        results = cache.read_results(text for plan in batch for text in plan.texts)
        yield from (plan.build_record([results[text] for text in plan.texts]) for plan in batch)
