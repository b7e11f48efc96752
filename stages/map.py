"""Map words to tokens, and coreference chains to token-level entities."""

from faithsum.preprocessing.pairs import map_corpus
from faithsum.storage.artifacts import write_json
from faithsum.storage.resume import write_stage_directory
from faithsum.workspace.layout import COUNTS_FILE, Layout, get_resume_directory
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters, corpus: str) -> None:
    layout, settings = Layout(corpus), parameters.corpora[corpus]
    with write_stage_directory(layout.mapped, get_resume_directory(layout.mapped)) as staging_directory:
        counts = map_corpus(
            layout.corpus, layout.annotated, staging_directory, parameters.model, settings.decode, settings.second_stage
        )
        write_json(staging_directory / COUNTS_FILE, counts)


if __name__ == "__main__":
    run_stage(main)
