"""The systems of one corpus, and the directories of their test results."""

from dataclasses import dataclass
from pathlib import Path

from faithsum.corpus.records import REFERENCE
from faithsum.reporting.titles import get_system_title


@dataclass(frozen=True, slots=True)
class RunOutput:
    """The summaries of one run.

    Attributes:
        run: The run's name.
        system: The system's name. The runs of a system differ only in their seed.
        summary_directory: An artifact of `Summary` records.
    """

    run: str
    system: str
    summary_directory: Path


@dataclass(frozen=True, slots=True)
class Evaluation:
    """The test results of one corpus.

    Attributes:
        corpus: The corpus's name.
        is_headline_corpus: Whether the corpus belongs to the FTSum branch of the pipeline.
        test_directory: An artifact of `Example` records.
        outputs: The summaries of each run.
        score_directory: An artifact of `Score` records.
        check_directory: An artifact of `Check` records, which is empty if the checker was disabled.
        probe_directory: An artifact of `Preferences` records, or None for a headline corpus.
    """

    corpus: str
    is_headline_corpus: bool
    test_directory: Path
    outputs: tuple[RunOutput, ...]
    score_directory: Path
    check_directory: Path
    probe_directory: Path | None

    @property
    def run_directories(self) -> dict[str, Path]:
        """Each run's directory of summaries."""
        return {output.run: output.summary_directory for output in self.outputs}

    @property
    def baseline(self) -> str:
        """The name of the system that the others are compared with."""
        return "s2s_att" if self.is_headline_corpus else "baseline"

    @property
    def runs_by_system(self) -> dict[str, list[str]]:
        """Each system's run names. The references come last, as a system with one run."""
        runs: dict[str, list[str]] = {}
        for output in self.outputs:
            runs.setdefault(output.system, []).append(output.run)
        return {**runs, REFERENCE: [REFERENCE]}

    @property
    def run_titles(self) -> dict[str, str]:
        """Each run's display name. It includes the run's name if its system has several."""
        return {
            run: get_system_title(system) if len(runs) == 1 else f"{get_system_title(system)} ({run})"
            for system, runs in self.runs_by_system.items()
            for run in runs
        }
