"""Settings of guarded decoding."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from faithsum.checking.settings import CheckSettings
from faithsum.runtime.hardware import InferenceChoice, resolve_inference_precision
from faithsum.settings import Settings


class GuardSettings(Settings):
    """The `guard` section of `params.yaml`."""

    # The checker's large model is more accurate, and takes three times as long.
    nli_model: str = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    ner_model: str = "dslim/bert-base-NER-uncased"
    precision: InferenceChoice = "auto"
    # The premise budget of a one-sentence summary, in words.
    evidence_words: PositiveInt = 150
    # An unsupported sentence with a higher error score is compared with alternatives. Lower is stricter, and slower.
    max_doubt: float = -2
    # The number of candidate sentences that are assessed per flagged sentence. With 0, nothing is sampled.
    retries: NonNegativeInt = 3
    # The mean logit bias, in nats, of a sampled token that continues a sequence of the article. It raises copying.
    copy_bonus: NonNegativeFloat = 0.7
    # The expected errors that an article sentence must save to replace a whole summary. Lower is stricter.
    quoting_cost: float = 0.25

    def build_check_settings(self) -> CheckSettings:
        """Return the settings of the guard's checker, with the precision resolved for this machine."""
        shared_fields = self.model_dump(include={"nli_model", "ner_model", "evidence_words"})
        return CheckSettings(**shared_fields, precision=resolve_inference_precision(self.precision))
