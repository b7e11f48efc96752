"""Convert the training logs for `dvc plots`."""

from faithsum.reporting.dvc_plots import write_plots
from faithsum.workspace.layout import PLOTS, Layout
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage


def main(parameters: Parameters) -> None:
    for corpus in (*parameters.corpora, *parameters.headline_corpora):
        trained_runs = [run.name for run in parameters.list_runs(corpus) if run.trained]
        write_plots(PLOTS / corpus, {name: Layout(corpus).get_training_directory(name) for name in trained_runs})


if __name__ == "__main__":
    run_stage(main)
