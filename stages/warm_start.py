"""Run the first of two training stages, on all pairs without alignment. With one stage, only record the base model."""

from functools import partial

from faithsum.storage.artifacts import write_json
from faithsum.workspace.layout import COUNTS_FILE, WARM_START, Layout, format_run_name
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, corpus: str, seed: str) -> None:
    if parameters.corpora[corpus].two_stage:
        from faithsum.training.tasks.seq2seq import train_baseline
        from faithsum.workspace.fine_tuning import fine_tune_variant

        fine_tune_variant(parameters, corpus, WARM_START, int(seed), partial(train_baseline), "as a first stage")
        return
    layout, run_name = Layout(corpus), format_run_name(WARM_START, int(seed))
    write_json(layout.get_model_directory(run_name) / "base_model.json", {"name": parameters.model.name})
    write_json(layout.get_training_directory(run_name) / COUNTS_FILE, {"steps": 0})


if __name__ == "__main__":
    run_stage(main)
