"""The source of a corpus and its division into splits."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from faithsum.settings import Settings


class DataSettings(Settings):
    """The `data` section of `params.yaml`. A comment above each field describes it."""

    # A table, a directory of tables, or line-aligned text files. DVC tracks it as a dependency.
    path: str = "src/faithsum/corpus/sample"
    # A data set's name on the Hugging Face hub, read instead of `path`, and its configuration.
    hub: str | None = None
    hub_config: str | None = None
    # A commit, tag or branch. None is the commit in `hub.PINNED_REVISIONS`, or else the default branch.
    hub_revision: str | None = None
    # None finds the column by its default names.
    document_column: str | None = None
    summary_column: str | None = None
    # Keep only each document's first sentence, for a headline corpus.
    lead_sentence: bool = False
    # None keeps a whole split. A number keeps a seeded sample, in the original order.
    max_train: PositiveInt | None = None
    max_validation: PositiveInt | None = None
    max_test: PositiveInt | None = None
    # The fraction of the training rows that forms the split, if the source lacks that split.
    validation_share: float = Field(default=0.1, gt=0, lt=1)
    test_share: float = Field(default=0.1, gt=0, lt=1)
    # Determines the splits and samples. It is separate from the training seeds, so that all runs share them.
    seed: int = 0

    @model_validator(mode="after")
    def _validate_split_fractions(self) -> Self:
        if self.validation_share + self.test_share >= 1:
            raise ValueError(
                "validation_share + test_share must be less than 1 to leave training rows, "
                f"got {self.validation_share} + {self.test_share}"
            )
        return self
