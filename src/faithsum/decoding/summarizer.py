"""The interface of every model family that generates summaries."""

from collections.abc import Sequence
from typing import Protocol


class Summarizer(Protocol):
    """A loaded model that generates summaries.

    Attributes:
        window: Maximum input length of a document, in the model's tokens.
    """

    window: int

    @property
    def scripts(self) -> frozenset[str]:
        """The scripts that the model can read, as `find_scripts` names them."""

    def count_tokens(self, texts: list[str]) -> list[int]:
        """Measure texts in the units of `window`.

        Args:
            texts: Any texts.

        Returns:
            Each text's token count.
        """

    def generate_candidates(self, documents: list[str]) -> list[list[str]]:
        """Generate summaries by beam search.

        Args:
            documents: Texts, which are truncated to `window`.

        Returns:
            Each document's summaries, best first.
        """

    def generate_samples(self, documents: list[str], copy_bonuses: Sequence[float]) -> list[list[str]]:
        """Generate further summaries by sampling.

        Args:
            documents: Texts, which are truncated to `window`.
            copy_bonuses: For each sample, the logit bias of a token that continues a bigram of the document.

        Returns:
            For each document, at most one summary per copy bonus.
        """
