"""Write the lead baseline: each sentence's first words, up to the mean length of a training headline."""

from faithsum.corpus.external_summaries import build_lead_summaries
from faithsum.corpus.records import Example, Summary
from faithsum.storage.artifacts import read_json, read_records, write_records
from faithsum.storage.resume import write_stage_directory
from faithsum.workspace.layout import COUNTS_FILE, Layout, get_resume_directory
from faithsum.workspace.parameters import LEAD, Parameters
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, corpus: str) -> None:
    layout = Layout(corpus)
    word_count = round(read_json(layout.corpus / COUNTS_FILE)["mean_summary_words"]["train"])
    output_directory = layout.get_summary_directory(LEAD)
    with write_stage_directory(output_directory, get_resume_directory(output_directory)) as staging_directory:
        examples = read_records(layout.corpus / "test", Example)
        write_records(staging_directory, Summary, build_lead_summaries(examples, word_count))


if __name__ == "__main__":
    run_stage(main)
