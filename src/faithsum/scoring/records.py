"""The records of the score and probe stages."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Score:
    """One summary's scores. A metric that was not computed is None.

    ROUGE is F1 from 0 to 100. SummaC is on the scale of the summac package.

    Attributes:
        id: The example's id.
        run: The name of a directory of summaries, or `REFERENCE`.
        rouge1: Unigram overlap.
        rouge2: Bigram overlap.
        rougeL: The longest common subsequence of the whole texts.
        rougeLsum: The union of the longest common subsequences of their sentences.
        summac_zs: Entailment minus contradiction, from -1 to 1.
        summac_zs_entailment: Entailment alone, from 0 to 1.
        summac_conv: The Conv layer's probability, from 0 to 1.
    """

    id: str
    run: str
    rouge1: float | None
    rouge2: float | None
    rougeL: float | None
    rougeLsum: float | None
    summac_zs: float | None
    summac_zs_entailment: float | None
    summac_conv: float | None


@dataclass(frozen=True, slots=True)
class Preferences:
    """A model's preference for one example's reference over each of its swaps.

    Attributes:
        id: The example's id.
        run: The name of the model's run.
        kinds: Each swap's type, "name" or "pronoun".
        leads: For each swap, the log-likelihood of the reference minus that of the swap, in nats.
    """

    id: str
    run: str
    kinds: tuple[str, ...]
    leads: tuple[float, ...]
