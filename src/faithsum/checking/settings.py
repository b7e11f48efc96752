"""Settings of the entity-error checker."""

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from faithsum.runtime.hardware import (
    InferenceChoice,
    InferencePrecision,
    resolve_inference_precision,
    resolve_precision,
)
from faithsum.settings import Settings


class CheckSettings(Settings):
    """The `check` section of `params.yaml`."""

    # False skips the check stage, and the reports then have no automatic error counts.
    enabled: bool = True
    # The hub name or directory of a classifier with entailment, contradiction and neutral labels.
    nli_model: str = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
    # The hub name or directory of a case-insensitive NER model with CoNLL labels.
    ner_model: str = "dslim/bert-base-NER-uncased"
    precision: InferenceChoice = "auto"
    # The premise budget of a whole summary, in words. The risk weights were fitted with 260.
    evidence_words: PositiveInt = 260
    # The maximum number of substitutions per summary. Each costs one more forward pass of the NLI model.
    max_rivals: NonNegativeInt = 3
    # The minimum increase in entailment log-odds for which a substitution becomes a finding.
    min_gain: PositiveFloat = 3.0

    def resolve_precision(self) -> InferencePrecision:
        """Return the models' precision. `auto` never selects int8, which shifts some probabilities by 0.1 or more."""
        return resolve_precision("auto") if self.precision == "auto" else resolve_inference_precision(self.precision)
