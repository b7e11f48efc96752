"""The input and output types of an NLI model."""

from dataclasses import dataclass

# A premise and a hypothesis.
NLIPair = tuple[str, str]


@dataclass(frozen=True, slots=True)
class NLIPrediction:
    """The class probabilities of one pair.

    Attributes:
        entailment: The probability that the premise implies the hypothesis.
        contradiction: The probability that the premise contradicts the hypothesis.
        neutral: The probability of neither.
        overlong: Whether the pair exceeded the token limit, and was split into windows or truncated.
    """

    entailment: float
    contradiction: float
    neutral: float
    overlong: bool


DEFAULT_NLI_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
