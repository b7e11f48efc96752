"""Write the tables of both papers and the report page."""

from pathlib import Path

from faithsum.reporting.pages.glossary import define_checkpoint_system, define_file_system
from faithsum.reporting.pages.report import CorpusReport, write_report_page
from faithsum.reporting.tables.markdown import write_sections
from faithsum.reporting.tables.results import CorpusResults
from faithsum.reporting.tables.sections import build_sections
from faithsum.storage.artifacts import read_json
from faithsum.workspace.advice import describe_best_model
from faithsum.workspace.layout import REPORTS, Layout
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage
from stages.metrics import build_evaluation


def build_corpus_report(parameters: Parameters, corpus: str) -> CorpusReport:
    """Collect a corpus's metrics, test results and training logs."""
    layout, evaluation = Layout(corpus), build_evaluation(parameters, corpus)
    training_directories = {
        run.name: layout.get_training_directory(run.name) for run in parameters.list_runs(corpus) if run.trained
    }
    results = CorpusResults(corpus, evaluation.is_headline_corpus, read_json(layout.metrics))
    model_name = None if evaluation.is_headline_corpus else parameters.model.name
    definitions = {
        name: define_checkpoint_system(system.model, is_base_model=system.model == model_name, is_guarded=system.guard)
        for name, system in parameters.checkpoint_systems.items()
        if system.corpus == corpus
    } | {
        name: define_file_system(Path(system.path).name)
        for name, system in parameters.file_systems.items()
        if system.corpus == corpus
    }
    return CorpusReport(evaluation, results, training_directories, model_name, definitions)


def main(parameters: Parameters) -> None:
    corpora = [build_corpus_report(parameters, name) for name in (*parameters.corpora, *parameters.headline_corpora)]
    corpora.sort(key=lambda corpus: corpus.results.display_rank)
    sections = build_sections([corpus.results for corpus in corpora])
    write_sections(REPORTS / "tables", sections)
    write_report_page(REPORTS / "index.html", corpora, sections, parameters.report)
    print(f"The comparison is in {REPORTS / 'index.html'}.")
    for corpus in (*parameters.corpora, *parameters.headline_corpora):
        print(describe_best_model(parameters, corpus))


if __name__ == "__main__":
    run_stage(main)
