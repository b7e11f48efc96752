"""Read a corpus from the hub or from local files, and write its three splits."""

import logging
from dataclasses import asdict

from faithsum.corpus.prepare import prepare_corpus
from faithsum.storage.artifacts import write_json
from faithsum.storage.resume import write_stage_directory
from faithsum.workspace.layout import COUNTS_FILE, Layout, get_resume_directory
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, corpus: str) -> None:
    output_directory = Layout(corpus).corpus
    with write_stage_directory(output_directory, get_resume_directory(output_directory)) as staging_directory:
        counts = prepare_corpus(parameters.get_corpus(corpus).data, staging_directory)
        write_json(staging_directory / COUNTS_FILE, asdict(counts))
    dropped = ", ".join(f"{reason} {count:,}" for reason, count in counts.dropped.items()) or "none"
    sizes = f"{counts.train:,} training, {counts.validation:,} validation and {counts.test:,} test rows"
    logging.getLogger("faithsum.stages.download").info("%s: %s. Dropped: %s.", corpus, sizes, dropped)


if __name__ == "__main__":
    run_stage(main)
