"""`faithsum fit-conv`."""

from pathlib import Path
from typing import Annotated

import typer


def fit_conv(
    files: Annotated[list[Path], typer.Argument(help="Training articles, with their summaries if any.")],
    output: Annotated[Path, typer.Option(help="The .json file to write, for --conv-weights.")],
    nli_model: Annotated[str | None, typer.Option(help="A hub name or a directory.")] = None,
    articles: Annotated[int, typer.Option(min=1, help="The number of articles to sample from each file.")] = 500,
    seed: int = 0,
    document_column: str | None = None,
    summary_column: str | None = None,
) -> None:
    """Fit SummaC-Conv's layer for an NLI model, on corruptions of real articles."""
    from faithsum.corpus.rows import read_rows
    from faithsum.errors import FaithsumError
    from faithsum.models.nli.cache import get_user_cache_path
    from faithsum.models.nli.predictor import NLIPredictor
    from faithsum.models.nli.records import DEFAULT_NLI_MODEL
    from faithsum.scoring.summac.fitting import fit_layer, sample_contrasts
    from faithsum.storage.artifacts import write_json

    if output.suffix != ".json":
        raise FaithsumError(f"--output must end in .json, got {output}.")
    columns = {"document": document_column, "summary": summary_column}
    contrasts = []
    for file in files:
        rows = read_rows(file, ["document"], ["summary"], columns)
        texts = ((row["document"], row.get("summary", "")) for row in rows)
        contrasts += sample_contrasts(texts, articles, seed)
    layer = fit_layer(contrasts, NLIPredictor(nli_model or DEFAULT_NLI_MODEL, cache=get_user_cache_path()))
    write_json(output, layer.model_dump())
    print(
        f"Fitted on {layer.training_articles} articles. On {layer.held_out_articles} held-out articles: "
        f"accuracy {layer.held_out_accuracy:.3f}, AUC {layer.held_out_auc:.3f}."
    )
