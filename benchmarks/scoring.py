"""SummaC and ROUGE, against the `summac` and `rouge-score` packages."""

from functools import partial
from itertools import product
from statistics import fmean
from typing import Any

from benchmarks.harness import FAITHSUM, BenchmarkRow, BenchmarkRun
from benchmarks.operations import count_encoder_operations
from faithsum.scoring.api import score
from faithsum.scoring.plan import build_scoring_plan
from faithsum.scoring.scorer import ROUGE_KEYS, ScoringInput, open_scorer
from faithsum.scoring.settings import ScoreSettings
from faithsum.text.sentences import split_sentences

_PACKAGE_SETTINGS = ScoreSettings(backend="summac", metrics=("summac",))


def _count_nli_operations(rows: list[dict[str, str]]) -> int:
    from transformers import AutoConfig, AutoTokenizer

    config, tokenizer = (loader.from_pretrained(_PACKAGE_SETTINGS.nli_model) for loader in (AutoConfig, AutoTokenizer))
    pairs = (pair for row in rows for pair in product(*(split_sentences(row[key]) for key in ("document", "summary"))))
    lengths = (len(tokenizer(*pair).input_ids) for pair in pairs)
    return sum(count_encoder_operations(config.hidden_size, config.num_hidden_layers, length) for length in lengths)


def _compute_summac_scores(settings: ScoreSettings, run: BenchmarkRun) -> list[float]:
    """Time one NLI pass with either backend. The package, too, derives all its scores from one matrix."""
    rows = [*run.read_rows("cnndm/test", 2), *run.read_rows("xsum/test", 6)]
    for timer in run:
        with open_scorer(build_scoring_plan(settings), None) as scorer:
            scorer([ScoringInput("The model is loaded.", None, "The model is loaded.")])
            with timer:
                results = scorer([ScoringInput(row["summary"], None, row["document"]) for row in rows])
    run.operation_count = _count_nli_operations(rows)
    return [result.values["summac_zs"] or 0.0 for result in results]


def _compare_summac_scores(outputs: dict[str, list[float]]) -> tuple[bool, dict[str, Any]]:
    differences = [actual - expected for actual, expected in zip(outputs[FAITHSUM], outputs["summac"], strict=True)]
    mean_difference, max_difference = abs(fmean(differences)), max(map(abs, differences))
    agrees = mean_difference <= 0.002 and max_difference <= 0.03
    return agrees, {"gap_of_means": round(mean_difference, 5), "largest_gap": round(max_difference, 5)}


def _load_rouge_texts(run: BenchmarkRun) -> tuple[list[str], list[str]]:
    """Return summaries and references: one-sentence system outputs, and three-sentence leads."""
    xsum_rows, cnndm_rows = run.read_rows("published/xsum_outputs", 4000), run.read_rows("cnndm/train", 500)
    summaries = [row["outputs"]["ptgen"] for row in xsum_rows]
    summaries += [" ".join(split_sentences(row["document"])[:3]) for row in cnndm_rows]
    return summaries, [row["reference"] for row in xsum_rows] + [row["summary"] for row in cnndm_rows]


def _compute_rouge_with_faithsum(run: BenchmarkRun) -> list[float]:
    from faithsum.scoring.rouge import _stem_word

    summaries, references = _load_rouge_texts(run)
    for timer in run:
        _stem_word.cache_clear()
        with timer:
            rows = score(summaries, references, settings=ScoreSettings(rouge_tokenizer="ascii")).rows
    return [row[key] or 0.0 for row in rows for key in ROUGE_KEYS]


def _compute_rouge_with_package(run: BenchmarkRun) -> list[float]:
    from rouge_score.rouge_scorer import RougeScorer

    summaries, references = (["\n".join(split_sentences(text)) for text in texts] for texts in _load_rouge_texts(run))
    scorer = RougeScorer(list(ROUGE_KEYS), use_stemmer=True)
    for timer in run:
        with timer:
            rows = list(map(scorer.score, references, summaries))
    return [100 * row[key].fmeasure for row in rows for key in ROUGE_KEYS]


def _compare_rouge_scores(outputs: dict[str, list[float]]) -> tuple[bool, dict[str, Any]]:
    max_difference = max(abs(actual - expected) for actual, expected in zip(*outputs.values(), strict=True))
    return max_difference < 1e-9, {"largest_gap": max_difference}


_FAITHSUM_SETTINGS = _PACKAGE_SETTINGS.resolve_backend_settings().model_copy(
    update={"backend": "faithsum", "precision": "auto"}
)
SUMMAC = BenchmarkRow(
    {
        FAITHSUM: partial(_compute_summac_scores, _FAITHSUM_SETTINGS),
        "summac": partial(_compute_summac_scores, _PACKAGE_SETTINGS),
    },
    _compare_summac_scores,
)
ROUGE = BenchmarkRow(
    {FAITHSUM: _compute_rouge_with_faithsum, "rouge_score": _compute_rouge_with_package}, _compare_rouge_scores
)
