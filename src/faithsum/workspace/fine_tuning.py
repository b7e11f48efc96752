"""The runner of the fine-tuning stages, which selects the initial model and the training examples."""

from functools import partial
from pathlib import Path

from faithsum.models.decode_settings import DecodeSettings
from faithsum.preprocessing.pairs import SECOND_STAGE
from faithsum.preprocessing.records import MappedPair
from faithsum.storage.artifacts import read_json
from faithsum.training.result import TrainingResult
from faithsum.training.tasks.seq2seq import Seq2SeqSetup
from faithsum.workspace.layout import COUNTS_FILE, WARM_START, Layout, format_run_name
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.training import TrainingRun, train_and_save_model

_MODEL_DESCRIPTION = """\
`{base_model}`, fine-tuned by faithsum on the corpus `{corpus}` {method}.
`transformers.AutoModelForSeq2SeqLM.from_pretrained` loads this checkpoint, with its decoding settings."""


def fine_tune_variant(
    parameters: Parameters,
    corpus: str,
    variant: str,
    seed: int,
    train: partial[TrainingResult],
    method_description: str,
) -> None:
    """Fine-tune and save one model.

    All variants of a corpus and seed have the same initial model, examples, example order and steps.

    Args:
        parameters: The workspace's parameters.
        corpus: A key of `corpora`.
        variant: `BASELINE`, `WARM_START` or an alignment variant.
        seed: The run's random seed.
        train: Takes a `Seq2SeqSetup`, a description and a `TrainingRunSettings`.
        method_description: A phrase for the model card, such as "without entity alignment".
    """
    layout = Layout(corpus)
    is_second_stage = parameters.corpora[corpus].two_stage and variant != WARM_START
    warm_start_directory = layout.get_model_directory(format_run_name(WARM_START, seed))
    initial_model = str(warm_start_directory) if is_second_stage else parameters.model.name
    setup = Seq2SeqSetup(
        initial_model,
        parameters.model.max_source_tokens,
        DecodeSettings.model_validate(read_json(layout.mapped / COUNTS_FILE)["decode"]),
        validation_directory=layout.mapped / "validation",
        reference_directory=layout.corpus / "validation",
    )
    run = TrainingRun(
        layout,
        variant,
        seed,
        example_directory=layout.mapped / (SECOND_STAGE if is_second_stage else "train"),
        record_type=MappedPair,
        settings=parameters.train,
        input_paths=(layout.mapped, setup.reference_directory, Path(initial_model)),
        description=_MODEL_DESCRIPTION.format(
            base_model=parameters.model.name, corpus=corpus, method=method_description
        ),
    )
    train_and_save_model(run, partial(train, setup), parameters.cluster)
