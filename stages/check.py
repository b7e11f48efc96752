"""Detect entity errors in the references and in every run's summaries of a corpus's test split."""

from faithsum.checking.runs import build_check_signature, check_runs, write_checks
from faithsum.runtime.sharding import Job
from faithsum.storage.artifacts import write_json
from faithsum.storage.fingerprints import compute_fingerprint
from faithsum.storage.resume import open_work_directory, pin_precision, write_directory_atomically
from faithsum.workspace.layout import COUNTS_FILE, Layout, get_resume_directory
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, corpus: str) -> None:
    layout = Layout(corpus)
    test_directory = layout.corpus / "test"
    summary_directories = {run.name: layout.get_summary_directory(run.name) for run in parameters.list_runs(corpus)}
    settings = parameters.check
    # The fingerprint has the requested precision, because `auto` resolves differently on other hardware.
    fixed_precision_signature = (
        build_check_signature(settings.model_copy(update={"precision": "fp32"})) if settings.enabled else None
    )
    fingerprint = compute_fingerprint(
        test=test_directory,
        summaries=summary_directories,
        signature=fixed_precision_signature,
        precision=settings.precision,
    )
    with open_work_directory(get_resume_directory(layout.checks), fingerprint) as work_directory:
        if settings.enabled:
            precision = pin_precision(work_directory, settings.resolve_precision())
            settings = settings.model_copy(update={"precision": precision})
        job = Job(work_directory, parameters.cluster)
        checks = check_runs(job, settings, test_directory, summary_directories) if settings.enabled else ()
        with write_directory_atomically(layout.checks, work_directory) as staging_directory:
            counts = write_checks(staging_directory, checks)
            signature = build_check_signature(settings) if settings.enabled else None
            write_json(staging_directory / COUNTS_FILE, {"signature": signature, "runs": counts})


if __name__ == "__main__":
    run_stage(main)
