"""Resolution of the settings to the metrics, weights and precision of one scoring job."""

import logging
from dataclasses import dataclass

from faithsum.errors import FaithsumError
from faithsum.models.nli.checkpoint import NLICheckpoint, find_checkpoint
from faithsum.runtime.hardware import resolve_precision
from faithsum.scoring.settings import Metric, ScoreSettings
from faithsum.scoring.summac.conv import ConvLayer, find_layer
from faithsum.storage.digests import format_signature

# Increment this when the same settings would give different scores.
_SIGNATURE_VERSION = 2
_REQUIRED_TEXTS: dict[Metric, str] = {"rouge": "reference", "summac": "document"}

_logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class ScoringPlan:
    """The resolved configuration of one scoring job.

    Attributes:
        settings: The settings, with the backend's overrides and, for SummaC, a resolved precision.
        uses_rouge: Whether ROUGE is computed.
        checkpoint: The NLI model, or None if SummaC is not computed.
        layer: SummaC-Conv's layer, or None if that score is not computed.
    """

    settings: ScoreSettings
    uses_rouge: bool
    checkpoint: NLICheckpoint | None
    layer: ConvLayer | None

    @property
    def signature(self) -> str:
        """Everything that a score depends on besides its texts."""
        settings = self.settings
        parts: dict[str, object] = {"faithsum": _SIGNATURE_VERSION, "sentences": settings.sentence_splitter}
        if self.uses_rouge:
            parts["rouge"] = f"{settings.rouge_tokenizer}+stem"
        if self.checkpoint:
            # A directory's path does not identify its weights, and differs between machines.
            model = self.checkpoint.name if self.checkpoint.on_hub else "folder"
            parts |= {
                "nli": f"{model}@{self.checkpoint.revision[:12]}",
                "precision": settings.precision,
                "contradiction": "discounted" if settings.is_contradiction_discounted else "maximum",
                "min_chars": settings.min_sentence_chars,
                "document": settings.max_document_sentences or "all",
                "pair": settings.max_pair_tokens or "windows",
                "conv": self.layer.name if self.layer else "none",
                "conv_sentences": settings.max_conv_sentences or "all",
                "backend": settings.backend,
            }
        return format_signature(parts)


def _select_metrics(settings: ScoreSettings, has_text: dict[str, bool]) -> tuple[Metric, ...]:
    available_metrics = tuple(metric for metric, text_name in _REQUIRED_TEXTS.items() if has_text[text_name])
    for metric in settings.metrics or ():
        if metric not in available_metrics:
            raise FaithsumError(
                f"The metric {metric} needs a {_REQUIRED_TEXTS[metric]} for each summary, and there is none. "
                f"Pass them, name their column with --{_REQUIRED_TEXTS[metric]}-column, "
                f"or remove {metric} from `metrics`."
            )
    if not available_metrics:
        raise FaithsumError(
            "There is nothing to score the summaries against. Pass references for ROUGE or documents for "
            "SummaC, or name their column with --reference-column or --document-column."
        )
    return settings.metrics or available_metrics


def build_scoring_plan(
    settings: ScoreSettings, *, has_references: bool = True, has_documents: bool = True
) -> ScoringPlan:
    """Resolve the metrics, the weights and the precision, without loading a model.

    Args:
        settings: The scoring settings.
        has_references: Whether the summaries have references.
        has_documents: Whether the summaries have documents.

    Returns:
        The plan.

    Raises:
        FaithsumError: If a requested metric lacks its texts, no metric can be computed, or the NLI checkpoint or the
            Conv weights are missing or invalid.
    """
    settings = settings.resolve_backend_settings()
    metrics = _select_metrics(settings, {"reference": has_references, "document": has_documents})
    if "summac" not in metrics:
        return ScoringPlan(settings, True, None, None)
    layer = find_layer(settings)
    checkpoint = find_checkpoint(settings.nli_model)
    if layer is None:
        _logger.warning(
            'summac_conv is null, because there is no Conv layer for "%s". '
            "Fit one with `faithsum fit-conv`, and pass its file as --conv-weights or score.conv_weights.",
            settings.nli_model,
        )
    if settings.precision == "auto":
        settings = settings.model_copy(update={"precision": resolve_precision("auto")})
    return ScoringPlan(settings, "rouge" in metrics, checkpoint, layer)
