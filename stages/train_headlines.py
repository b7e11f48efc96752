"""Train s2s_att or an FTSum model."""

from functools import partial
from pathlib import Path

from faithsum.annotation.records import HeadlineExample
from faithsum.models.ftsum.checkpoint import FTSumConfig
from faithsum.models.ftsum.settings import HeadlineVariant
from faithsum.training.tasks.ftsum import train_headlines
from faithsum.workspace.layout import Layout
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage
from faithsum.workspace.training import TrainingRun, train_and_save_model


def main(parameters: Parameters, corpus: str, variant: HeadlineVariant, seed: str) -> None:
    layout, glove = Layout(corpus), parameters.ftsum.glove
    decode = parameters.get_corpus(corpus).decode
    config = FTSumConfig(variant=variant, model=parameters.ftsum, facts=parameters.facts, decode=decode)
    run = TrainingRun(
        layout,
        variant,
        int(seed),
        example_directory=layout.facts / "train",
        record_type=HeadlineExample,
        settings=parameters.ftsum_train,
        input_paths=(layout.facts, Path(glove)) if glove else (layout.facts,),
        description=f"The FTSum model `{variant}`, trained by faithsum on `{corpus}`. It writes lower-cased headlines.",
    )
    train_and_save_model(run, partial(train_headlines, config, layout.facts / "validation"), parameters.cluster)


if __name__ == "__main__":
    run_stage(main)
