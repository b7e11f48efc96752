"""Summarize the test split with the guard, or with a checkpoint from `checkpoint_systems`."""

from functools import partial
from pathlib import Path

from faithsum.corpus.records import Example
from faithsum.storage.artifacts import write_json
from faithsum.storage.digests import compute_path_digest
from faithsum.workspace.guarded_summaries import open_guarded_worker
from faithsum.workspace.layout import Layout, format_guarded_name, format_run_name, resolve_model_name
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage
from faithsum.workspace.summaries import generate_summaries, open_summary_worker


def main(parameters: Parameters, *stage_arguments: str) -> None:
    if len(stage_arguments) == 1:
        (run_name,) = stage_arguments
        corpus = parameters.checkpoint_systems[run_name].corpus
    else:
        corpus, variant, seed = stage_arguments
        run_name = format_run_name(format_guarded_name(variant), int(seed))
    layout = Layout(corpus)
    (run,) = (run for run in parameters.list_runs(corpus) if run.name == run_name)
    model, guard_settings = resolve_model_name(str(run.model)), parameters.guard
    # The decoding settings are stored in the checkpoint. Training stores those of the corpus.
    arguments = (str(model), parameters.generate.precision)
    if run.guarded:
        worker, chunk_size = partial(open_guarded_worker, *arguments, guard_settings), 48
    else:
        worker, chunk_size = partial(open_summary_worker, *arguments), 16
    generate_summaries(
        worker,
        layout.corpus / "test",
        Example,
        layout.get_summary_directory(run_name),
        parameters.cluster,
        cpu_chunk_size=chunk_size,
        other_models=(guard_settings.nli_model, guard_settings.ner_model) if run.guarded else (),
    )
    if run_name in parameters.checkpoint_systems:
        # The probe depends on the corpus's model directory, and so on this checkpoint's content.
        digest = compute_path_digest(model) if isinstance(model, Path) else None
        write_json(layout.get_checkpoint_record_path(run_name), {"name": run.model, "digest": digest})


if __name__ == "__main__":
    run_stage(main)
