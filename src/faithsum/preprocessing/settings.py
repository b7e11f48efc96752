"""The `model` section of params.yaml."""

from typing import Literal

from pydantic import Field

from faithsum.settings import Settings

# The alignment heads are evaluated on this many leading validation pairs. Later ones are not annotated.
HEAD_EVALUATION_DOCUMENTS = 500


class ModelSettings(Settings):
    """The pretrained checkpoint and its token limits.

    Attributes:
        name: A model name on the Hugging Face Hub, or a local directory.
        max_source_tokens: The maximum number of tokens of a document.
        max_target_tokens: The maximum number of tokens of a reference summary.
        long_documents: Whether a training or validation example with a longer document is truncated or dropped.
    """

    name: str = "facebook/bart-base"
    max_source_tokens: int = Field(default=1024, ge=16)
    max_target_tokens: int = Field(default=142, ge=4)
    long_documents: Literal["truncate", "drop"] = "truncate"

    def drops_document(self, *, truncated: bool) -> bool:
        """Decide whether a training or validation example is dropped.

        Args:
            truncated: Whether its document exceeds the model's window.

        Returns:
            True if the example is neither annotated nor mapped.
        """
        return truncated and self.long_documents == "drop"
