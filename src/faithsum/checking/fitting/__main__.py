"""`python -m faithsum.checking.fitting LABELS`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from tqdm import tqdm

from faithsum.checking.fitting import tables
from faithsum.checking.fitting.cached_models import load_cached_models
from faithsum.checking.fitting.labels import DEFAULT_ARTICLE_COUNTS, TARGET_DATASET, LabelledSummary, read_labels
from faithsum.checking.fitting.observations import collect_observations
from faithsum.checking.fitting.regression import fit_held_out_models, fit_risk_model
from faithsum.checking.settings import CheckSettings
from faithsum.errors import report_user_errors
from faithsum.scoring.api import score
from faithsum.scoring.settings import ScoreSettings
from faithsum.storage.artifacts import write_json

# SummaC classifies every sentence pair, which on CNN/DailyMail costs many times as much as the checker.
_SUMMAC_ARTICLE_COUNTS = {"cnndm": 8, "xsum": None}


def _compute_summac_scores(
    rows: list[LabelledSummary], use_all_articles: bool, cache_directory: Path
) -> tables.SummacScores:
    pairs = []
    for corpus, article_count in _SUMMAC_ARTICLE_COUNTS.items():
        corpus_rows = [row for row in rows if (row.dataset, row.corpus) == (TARGET_DATASET, corpus)]
        article_keys = sorted({row.article_key for row in corpus_rows})[: None if use_all_articles else article_count]
        pairs += [(row.document, row.summary) for row in corpus_rows if row.article_key in article_keys]
    documents, summaries = zip(*pairs, strict=True)
    scores = score(summaries, None, documents, ScoreSettings(), cache=cache_directory / "nli.sqlite")
    return dict(zip(pairs, scores.rows, strict=True))


def main(
    labels: Annotated[Path, typer.Argument(help="The directory of frank.jsonl.gz and the other datasets.")],
    cache: Annotated[Path, typer.Option(help="A directory that caches model outputs, so that a run can resume.")],
    output: Annotated[Path | None, typer.Option(help="Write the weights, as in checking/weights.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Read every article, not the sample.")] = False,
    summac: Annotated[bool, typer.Option(help="Compare with SummaC.")] = True,
    nli_model: Annotated[str, typer.Option(help="The checker's NLI model.")] = CheckSettings().nli_model,
) -> None:
    """Fit the weights of entity_risk, and print the checker's cross-validated metrics."""
    settings = CheckSettings(nli_model=nli_model)
    rows = read_labels(labels, dict.fromkeys(DEFAULT_ARTICLE_COUNTS) if everything else DEFAULT_ARTICLE_COUNTS)
    stream = collect_observations(rows, load_cached_models(settings, cache), settings)
    observations = list(tqdm(stream, desc="Checking", total=len(rows), unit=" summaries", delay=2))
    model = fit_risk_model(observations)
    if output:
        write_json(output, asdict(model))
    predictions = [
        tables.HeldOutPrediction(*pair) for pair in zip(observations, fit_held_out_models(observations), strict=True)
    ]
    print(
        model,
        tables.format_summary_table(predictions),
        tables.format_span_table(predictions),
        tables.format_correction_table(predictions),
        sep="\n\n",
    )
    if summac:
        print(f"\n{tables.format_summac_table(predictions, _compute_summac_scores(rows, everything, cache))}")


if __name__ == "__main__":
    with report_user_errors():
        typer.run(main)
