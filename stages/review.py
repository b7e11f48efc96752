"""Write the page on which reviewers mark the errors in one corpus's seeded sample."""

from faithsum.reporting.pages.review import write_review_page
from faithsum.workspace.layout import REPORTS
from faithsum.workspace.parameters import Parameters
from faithsum.workspace.stage import run_stage
from stages.metrics import build_evaluation


def main(parameters: Parameters, corpus: str) -> None:
    write_review_page(REPORTS / "review" / f"{corpus}.html", build_evaluation(parameters, corpus), parameters.report)


if __name__ == "__main__":
    run_stage(main)
