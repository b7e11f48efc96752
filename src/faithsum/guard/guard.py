"""The guard: generate candidate summaries for many documents, and correct them with shared model calls."""

from collections.abc import Sequence
from functools import partial

from faithsum.checking.api import CheckerModels
from faithsum.decoding.chunking import summarize_chunks
from faithsum.decoding.summarizer import Summarizer
from faithsum.guard.corrector import Corrector
from faithsum.guard.records import GuardedSummary
from faithsum.guard.settings import GuardSettings


class Guard:
    """Guarded decoding with one summarizer.

    Args:
        summarizer: Generates the beams and samples.
        settings: The guard's settings.
        models: The NER and NLI models. By default, those that `settings` names, loaded on first use.
        worker_count: Worker processes for the rules, as for `Checker`.
    """

    def __init__(
        self,
        summarizer: Summarizer,
        settings: GuardSettings,
        models: CheckerModels | None = None,
        *,
        worker_count: int | None = None,
    ) -> None:
        self._summarizer, self._settings = summarizer, settings
        self._corrector = Corrector(settings, models, worker_count=worker_count)

    def summarize_documents(self, documents: list[str], parts: list[list[str]]) -> list[GuardedSummary]:
        """Summarize and correct documents together. Pass many in one call, so that batches are full.

        Args:
            documents: The texts that the summaries are checked against.
            parts: For each document, the texts that the summarizer reads. Only a single part can be sampled.

        Returns:
            One result per document.
        """
        beams = summarize_chunks(self._summarizer, parts)
        return self._corrector.correct_summaries(documents, beams, partial(self._generate_samples, parts))

    def _generate_samples(self, parts: list[list[str]], requests: Sequence[tuple[int, int]]) -> list[list[str]]:
        """Sample the documents of one part, with a copy bonus that rises from 0 to twice `copy_bonus`."""
        samples: dict[int, list[str]] = {}
        counts = {index: count for index, count in requests if len(parts[index]) == 1 and parts[index][0]}
        for sample_count in sorted(set(counts.values())):
            indices = [index for index, count in counts.items() if count == sample_count]
            bonuses = [2 * self._settings.copy_bonus * step / (sample_count - 1) for step in range(sample_count)]
            generated = self._summarizer.generate_samples([parts[index][0] for index in indices], bonuses)
            samples.update(zip(indices, generated, strict=True))
        return [samples.get(index, []) for index, _ in requests]
