"""Measure how often each model prefers a test reference to its variants with a swapped entity."""

from functools import partial
from itertools import chain

from faithsum.preprocessing.records import ProbeItem
from faithsum.runtime.sharding import Job, process_chunks
from faithsum.scoring.probe import open_probe_worker
from faithsum.scoring.records import Preferences
from faithsum.storage.artifacts import count_records, read_records, write_records
from faithsum.storage.fingerprints import compute_fingerprint
from faithsum.storage.resume import open_work_directory, write_directory_atomically
from faithsum.workspace.layout import Layout, get_resume_directory, resolve_model_name
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, corpus: str) -> None:
    layout, precision = Layout(corpus), parameters.generate.precision
    item_directory = layout.swaps / "test"
    runs = parameters.list_runs(corpus)
    models = {run.name: resolve_model_name(run.model) for run in runs if run.model and not run.guarded}
    fingerprint = compute_fingerprint(swaps=item_directory, models=models, precision=precision)
    with open_work_directory(get_resume_directory(layout.probes), fingerprint) as work_directory:
        preferences_by_run = []
        for run_name, model in models.items():
            (work_directory / run_name).mkdir(exist_ok=True)
            preferences_by_run.append(
                process_chunks(
                    Job(work_directory / run_name, parameters.cluster),
                    partial(open_probe_worker, str(model), precision, run_name),
                    read_records(item_directory, ProbeItem),
                    Preferences,
                    chunk_size=128,
                    record_count=count_records(item_directory),
                    description=f"Probing {run_name} on {corpus}",
                )
            )
        with write_directory_atomically(layout.probes, work_directory) as staging_directory:
            write_records(staging_directory, Preferences, chain.from_iterable(preferences_by_run))


if __name__ == "__main__":
    run_stage(main)
