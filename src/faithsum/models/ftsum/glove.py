"""Initialization of FTSum's embeddings from GloVe vectors."""

import zipfile
from pathlib import Path

import torch

from faithsum.errors import FaithsumError
from faithsum.models.ftsum.checkpoint import FTSumCheckpoint

DOWNLOAD = "download"


def fetch_glove_file(source: str, width: int) -> Path | zipfile.Path:
    """Locate a GloVe text file, downloading glove.6B if requested.

    Args:
        source: A file path, or "download".
        width: The vector width to select from glove.6B.

    Returns:
        The path, which for a download is inside the zip archive.

    Raises:
        FaithsumError: If glove.6B has no vectors of `width`, or the download fails.
    """
    if source != DOWNLOAD:
        return Path(source)
    if width not in (50, 100, 200, 300):
        raise FaithsumError(f"GloVe has no {width}-wide vectors. Set ftsum.embedding_width to 50, 100, 200 or 300.")
    from huggingface_hub import hf_hub_download

    try:
        return zipfile.Path(hf_hub_download("stanfordnlp/glove", "glove.6B.zip"), f"glove.6B.{width}d.txt")
    except OSError as error:
        raise FaithsumError(
            f"Cannot download GloVe: {str(error).splitlines()[0]} Set ftsum.glove to a local GloVe text file."
        ) from error


@torch.no_grad()
def load_glove(checkpoint: FTSumCheckpoint, source: str) -> int:
    """Overwrite the source and target embeddings of each word that GloVe contains.

    Args:
        checkpoint: The model to modify.
        source: A file path, or "download".

    Returns:
        The number of rows written, over both embedding tables.

    Raises:
        FaithsumError: If the download fails, or the vector width differs from `embedding_width`.
    """
    model, width = checkpoint.model, checkpoint.config.model.embedding_width
    tables = (model.source_embedding.weight, model.target_embedding.weight)
    rows_by_table = [{word: row for row, word in enumerate(vocabulary.words)} for vocabulary in checkpoint.vocabularies]
    loaded_row_count = 0
    with fetch_glove_file(source, width).open(encoding="utf-8-sig") as lines:
        for line_number, line in enumerate(lines, start=1):
            word, _, vector_text = line.rstrip().partition(" ")
            if line_number == 1 and len(vector_text.split()) != width:
                raise FaithsumError(
                    f"{source} has {len(vector_text.split())}-wide vectors, and ftsum.embedding_width is {width}. "
                    "Set it to the file's width."
                )
            for table, word_rows in zip(tables, rows_by_table, strict=True):
                # The large GloVe files have a few "words" with spaces in them.
                if word in word_rows and len(values := vector_text.split()) == width:
                    table[word_rows[word]] = torch.tensor([float(value) for value in values])
                    loaded_row_count += 1
    return loaded_row_count
