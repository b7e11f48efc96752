"""Settings of the FTSum models."""

from typing import Literal

from pydantic import Field, PositiveInt

from faithsum.settings import Settings

HeadlineVariant = Literal["s2s_att", "ftsum_c", "ftsum_g", "ftsum_copy"]


class FTSumSettings(Settings):
    """The sizes and initialization of an FTSum model.

    Attributes:
        embedding_width: Width of the word embeddings.
        state_width: Width of the decoder's state, and of each encoder direction's.
        dropout: The dropout rate.
        source_vocabulary: Maximum source words, excluding special tokens.
        target_vocabulary: Maximum target words, excluding special tokens.
        min_count: Rarer words become <unk>, which also trains the pointer to copy out-of-vocabulary words.
        glove: A GloVe text file, "download" for glove.6B, or None for random embeddings.
        max_source_words: Maximum words of a sentence, and of an example's facts together.
    """

    embedding_width: PositiveInt = 200
    state_width: PositiveInt = 400
    dropout: float = Field(default=0.5, ge=0, lt=1)
    source_vocabulary: PositiveInt = 120_000
    target_vocabulary: PositiveInt = 69_000
    min_count: PositiveInt = 2
    glove: str | None = None
    max_source_words: PositiveInt = 200
