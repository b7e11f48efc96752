"""Fine-tune with E-Sent, E-Ref or both, or as Dual+."""

from functools import partial

from faithsum.alignment.settings import DUAL_PLUS
from faithsum.workspace.fine_tuning import fine_tune_variant
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, corpus: str, variant: str, seed: str) -> None:
    loss = parameters.loss
    if variant == DUAL_PLUS:
        from faithsum.training.tasks.masking import train_masked

        train = partial(train_masked)
        method_description = "without the references' names and numbers that their articles lack"
    else:
        from faithsum.training.tasks.alignment import train_aligned

        train = partial(train_aligned, variant, loss)
        method_description = f"with entity alignment ({variant}, base margin {loss.base_margin:g})"
    fine_tune_variant(parameters, corpus, variant, int(seed), train, method_description)


if __name__ == "__main__":
    run_stage(main)
