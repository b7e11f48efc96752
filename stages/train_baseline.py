"""Fine-tune without alignment."""

from functools import partial

from faithsum.training.tasks.seq2seq import train_baseline
from faithsum.workspace.fine_tuning import fine_tune_variant
from faithsum.workspace.parameters import BASELINE, Parameters
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, corpus: str, seed: str) -> None:
    fine_tune_variant(parameters, corpus, BASELINE, int(seed), partial(train_baseline), "without entity alignment")


if __name__ == "__main__":
    run_stage(main)
