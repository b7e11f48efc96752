"""The check stage. All runs' summaries of an article are checked together, so that they share its analysis."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from faithsum.checking.checker import Checker
from faithsum.checking.records import Check
from faithsum.checking.risk import get_weights_path
from faithsum.checking.scheduling import select_chunk_size
from faithsum.checking.settings import CheckSettings
from faithsum.corpus.system_outputs import SystemOutputs, read_system_outputs
from faithsum.models.nli.checkpoint import find_checkpoint
from faithsum.runtime.sharding import Job, process_chunks
from faithsum.storage.artifacts import count_records, write_records_with_counts
from faithsum.storage.digests import compute_file_digest, format_signature

# Increment this when the same settings and weights would give different findings.
_VERSION = 2
_CPU_CHUNK_SUMMARIES = 48


@dataclass(frozen=True, slots=True)
class NotedCheck:
    """A check and the reason that it was skipped, if it was.

    Attributes:
        check: The record to write.
        note: The note of its `Result`.
    """

    check: Check
    note: str | None


def build_check_signature(settings: CheckSettings) -> str:
    """Describe everything that a check depends on besides its texts.

    Args:
        settings: The checker's settings.

    Returns:
        The signature, with the models' revisions and a digest of the risk weights.
    """
    nli_checkpoint, ner_path = find_checkpoint(settings.nli_model), Path(settings.ner_model)
    # A directory's path does not identify its weights, and differs between machines.
    ner_files = sorted(path for path in ner_path.glob("*") if path.is_file())
    parts = {
        "faithsum": _VERSION,
        "nli": f"{nli_checkpoint.name if nli_checkpoint.on_hub else 'folder'}@{nli_checkpoint.revision[:12]}",
        "ner": f"folder@{compute_file_digest(*ner_files)[:12]}" if ner_files else settings.ner_model,
        "precision": settings.resolve_precision(),
        "rivals": settings.max_rivals,
        "evidence": settings.evidence_words,
        "gain": settings.min_gain,
        "weights": compute_file_digest(get_weights_path(settings.nli_model))[:12],
    }
    return format_signature(parts)


def _check_articles(checker: Checker, articles: list[SystemOutputs]) -> list[NotedCheck]:
    summaries = [article.texts for article in articles]
    documents = [article.document for article in articles]
    results = checker.check_documents(documents, [list(by_run.values()) for by_run in summaries])
    return [
        NotedCheck(Check(article.id, run, result.entity_risk, result.findings), result.note)
        for article, by_run, article_results in zip(articles, summaries, results, strict=True)
        for run, result in zip(by_run, article_results, strict=True)
    ]


@contextmanager
def _open_worker(settings: CheckSettings) -> Iterator[Callable[[list[SystemOutputs]], list[NotedCheck]]]:
    yield partial(_check_articles, Checker(settings))


def check_runs(
    job: Job, settings: CheckSettings, test_directory: Path, run_directories: Mapping[str, Path]
) -> Iterator[NotedCheck]:
    """Check the references and the summaries of every run.

    Args:
        job: The work directory and cluster settings.
        settings: The checker's settings.
        test_directory: The corpus's test split.
        run_directories: The directory of each run's summaries, by run name.

    Returns:
        For each article, the check of its reference and then that of each run.
    """
    return process_chunks(
        job,
        partial(_open_worker, settings),
        read_system_outputs(test_directory, run_directories),
        NotedCheck,
        chunk_size=select_chunk_size(max(1, _CPU_CHUNK_SUMMARIES // (len(run_directories) + 1))),
        record_count=count_records(test_directory),
        description="Checking",
    )


def write_checks(output_directory: Path, checks: Iterable[NotedCheck]) -> dict[str, Counter[str]]:
    """Write checks as shards.

    Args:
        output_directory: The artifact's directory.
        checks: The result of `check_runs`.

    Returns:
        For each run, the number of summaries with each note.
    """
    return write_records_with_counts(
        output_directory, Check, ((result.check, filter(None, [result.note])) for result in checks)
    )
