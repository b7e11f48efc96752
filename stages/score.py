"""Score the references and every run's summaries of a corpus's test split."""

from dataclasses import replace

from faithsum.runtime.sharding import Job
from faithsum.scoring.plan import ScoringPlan, build_scoring_plan
from faithsum.scoring.runs import score_runs, write_scores
from faithsum.storage.artifacts import write_json
from faithsum.storage.fingerprints import compute_fingerprint
from faithsum.storage.resume import open_work_directory, pin_precision, write_directory_atomically
from faithsum.workspace.layout import COUNTS_FILE, NLI_CACHE, Layout, get_resume_directory
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage


def _replace_precision(plan: ScoringPlan, precision: str) -> ScoringPlan:
    return replace(plan, settings=plan.settings.model_copy(update={"precision": precision}))


def main(parameters: Parameters, corpus: str) -> None:
    layout = Layout(corpus)
    test_directory = layout.corpus / "test"
    summary_directories = {run.name: layout.get_summary_directory(run.name) for run in parameters.list_runs(corpus)}
    plan = build_scoring_plan(parameters.score)
    signature = _replace_precision(plan, parameters.score.precision).signature
    fingerprint = compute_fingerprint(test=test_directory, summaries=summary_directories, signature=signature)
    with open_work_directory(get_resume_directory(layout.scores), fingerprint) as work_directory:
        plan = _replace_precision(plan, pin_precision(work_directory, plan.settings.precision))
        results = score_runs(
            Job(work_directory, parameters.cluster), plan, test_directory, summary_directories, NLI_CACHE
        )
        with write_directory_atomically(layout.scores, work_directory) as staging_directory:
            counts = write_scores(staging_directory, results)
            write_json(staging_directory / COUNTS_FILE, {"signature": plan.signature, "runs": counts})


if __name__ == "__main__":
    run_stage(main)
