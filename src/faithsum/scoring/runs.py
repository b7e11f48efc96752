"""Scoring of all runs of a corpus, grouped by article so that identical sentences share their NLI predictions."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from faithsum.corpus.records import REFERENCE
from faithsum.corpus.system_outputs import SystemOutputs, read_system_outputs
from faithsum.runtime.sharding import Job, process_chunks
from faithsum.scoring.plan import ScoringPlan
from faithsum.scoring.records import Score
from faithsum.scoring.scorer import ROUGE_KEYS, SUMMAC_KEYS, ScoringInput, compute_summary_chunk_size, open_scorer
from faithsum.storage.artifacts import count_records, write_records_with_counts


@dataclass(frozen=True, slots=True)
class ScoreWithNotes:
    """One summary's record with its notes.

    Attributes:
        score: The record.
        notes: See `ScoringResult.notes`.
    """

    score: Score
    notes: tuple[str, ...]


@contextmanager
def _open_scoring_worker(
    plan: ScoringPlan, cache_path: Path
) -> Iterator[Callable[[list[SystemOutputs]], list[ScoreWithNotes]]]:
    with open_scorer(plan, cache_path) as scorer:

        def score_articles(articles: list[SystemOutputs]) -> list[ScoreWithNotes]:
            labeled_inputs = [
                (
                    article.id,
                    run,
                    ScoringInput(
                        text, None if run == REFERENCE else article.summaries[REFERENCE].summary, article.document
                    ),
                )
                for article in articles
                for run, text in article.texts.items()
            ]
            results = scorer([scoring_input for _, _, scoring_input in labeled_inputs])
            return [
                ScoreWithNotes(Score(example_id, run, *map(result.values.get, ROUGE_KEYS + SUMMAC_KEYS)), result.notes)
                for (example_id, run, _), result in zip(labeled_inputs, results, strict=True)
            ]

        yield score_articles


def compute_article_chunk_size(plan: ScoringPlan, run_count: int) -> int:
    """Compute the number of articles per chunk, which depends on the hardware.

    Args:
        plan: The scoring plan.
        run_count: The number of runs, excluding the references.

    Returns:
        The chunk size, at least 1.
    """
    return max(1, compute_summary_chunk_size(plan) // (run_count + 1))


def score_runs(
    job: Job, plan: ScoringPlan, test_directory: Path, run_directories: Mapping[str, Path], cache_path: Path
) -> Iterator[ScoreWithNotes]:
    """Score the references and every run's summaries, in resumable chunks.

    Args:
        job: The work directory and the compute resources.
        plan: The scoring plan.
        test_directory: An artifact of `Example` records.
        run_directories: Each run's artifact of `Summary` records.
        cache_path: An SQLite file of NLI results.

    Returns:
        For each article, the scores of its reference and then those of each run. A reference has no ROUGE scores.

    Raises:
        FaithsumError: If a run's summaries are of other examples, or in another order.
    """
    return process_chunks(
        job,
        partial(_open_scoring_worker, plan, cache_path.absolute()),  # Ray's workers have a different working directory.
        read_system_outputs(test_directory, run_directories),
        ScoreWithNotes,
        chunk_size=compute_article_chunk_size(plan, len(run_directories)),
        record_count=count_records(test_directory),
        description="Scoring",
    )


def write_scores(output_directory: Path, results: Iterable[ScoreWithNotes]) -> dict[str, Counter[str]]:
    """Write `Score` records, and count their notes.

    Args:
        output_directory: The artifact's directory.
        results: The output of `score_runs`.

    Returns:
        For each run, the number of summaries that each note applies to.
    """
    return write_records_with_counts(output_directory, Score, ((result.score, result.notes) for result in results))
