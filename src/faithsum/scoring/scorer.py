"""Computation of a plan's metrics for batches of summaries."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from faithsum.models.nli.predictor import NLIPredictor
from faithsum.runtime.hardware import select_device
from faithsum.scoring.plan import ScoringPlan
from faithsum.scoring.rouge import compute_rouge, extract_stems
from faithsum.scoring.summac.metric import SummaCScores, compute_summac

ROUGE_KEYS = ("rouge1", "rouge2", "rougeL", "rougeLsum")
SUMMAC_KEYS = ("summac_zs", "summac_zs_entailment", "summac_conv")

_SummaCScorer = Callable[[Sequence[tuple[str, str]]], list[SummaCScores]]


@dataclass(frozen=True, slots=True)
class ScoringInput:
    """The texts of one summary to score.

    Attributes:
        summary: The summary.
        reference: Its reference, or None to skip ROUGE.
        document: Its document, for SummaC.
    """

    summary: str
    reference: str | None = None
    document: str = ""


@dataclass(frozen=True, slots=True)
class ScoringResult:
    """One summary's scores.

    Attributes:
        values: The computed scores, under keys of `ROUGE_KEYS` and `SUMMAC_KEYS`.
        notes: Identifiers of the texts that were empty, truncated or split into windows, such as "empty_summary".
    """

    values: dict[str, float | None]
    notes: tuple[str, ...]


def _open_summac(plan: ScoringPlan, cache: Path | None) -> AbstractContextManager[_SummaCScorer | None]:
    settings = plan.settings
    if plan.checkpoint is None:
        return nullcontext()
    if settings.backend == "summac":
        from faithsum.scoring.summac.package import open_package_scorer

        return open_package_scorer(plan.checkpoint, plan.layer, settings)
    nli = NLIPredictor(plan.checkpoint, settings.precision, max_pair_tokens=settings.max_pair_tokens, cache=cache)
    return nullcontext(partial(compute_summac, nli=nli, layer=plan.layer, settings=settings))


def _build_result(scoring_input: ScoringInput, summac_scores: SummaCScores | None, plan: ScoringPlan) -> ScoringResult:
    values: dict[str, float | None] = {}
    notes: list[str] = []
    if plan.uses_rouge and scoring_input.reference is not None:
        rouge_scores = compute_rouge(scoring_input.summary, scoring_input.reference, plan.settings)
        values |= {key: getattr(rouge_scores, key) for key in ROUGE_KEYS}
        if not rouge_scores.rouge1:
            texts_by_note = {"empty_summary": scoring_input.summary, "empty_reference": scoring_input.reference}
            notes += [note for note, text in texts_by_note.items() if not extract_stems(text, plan.settings)]
    if summac_scores:
        values |= zip(SUMMAC_KEYS, (summac_scores.zs, summac_scores.zs_entailment, summac_scores.conv), strict=True)
        notes += summac_scores.notes
    return ScoringResult(values, tuple(dict.fromkeys(notes)))


@contextmanager
def open_scorer(
    plan: ScoringPlan, cache: Path | None
) -> Iterator[Callable[[Sequence[ScoringInput]], list[ScoringResult]]]:
    """Open the backend that a plan selects.

    Args:
        plan: The scoring plan.
        cache: An SQLite file of NLI results, or None. The "summac" backend does not use it.

    Yields:
        A function from a batch of inputs to one result each.
    """
    with _open_summac(plan, cache) as score_summac:

        def score_batch(batch: Sequence[ScoringInput]) -> list[ScoringResult]:
            text_pairs = [(scoring_input.document, scoring_input.summary) for scoring_input in batch]
            summac_scores = score_summac(text_pairs) if score_summac else [None] * len(batch)
            return [
                _build_result(scoring_input, scores, plan)
                for scoring_input, scores in zip(batch, summac_scores, strict=True)
            ]

        yield score_batch


def compute_summary_chunk_size(plan: ScoringPlan) -> int:
    """Compute the number of summaries per chunk.

    Args:
        plan: The scoring plan.

    Returns:
        A size that fills the device's batches, and takes at most about a minute on news articles.
    """
    if plan.checkpoint is None:
        return 4096
    return 256 if select_device().type == "cuda" else 8
