"""Read an external system's summaries from the file that `file_systems` names."""

from pathlib import Path

from faithsum.corpus.external_summaries import read_file_summaries
from faithsum.corpus.records import Example, Summary
from faithsum.storage.artifacts import read_records, write_records
from faithsum.storage.resume import write_stage_directory
from faithsum.workspace.layout import Layout, get_resume_directory
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, system_name: str) -> None:
    system = parameters.file_systems[system_name]
    layout = Layout(system.corpus)
    output_directory = layout.get_summary_directory(system_name)
    examples = read_records(layout.corpus / "test", Example)
    with write_stage_directory(output_directory, get_resume_directory(output_directory)) as staging_directory:
        write_records(staging_directory, Summary, read_file_summaries(Path(system.path), examples))


if __name__ == "__main__":
    run_stage(main)
