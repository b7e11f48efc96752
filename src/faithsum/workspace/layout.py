"""The path of each artifact, relative to the workspace. `dvc.yaml` names the same paths."""

from dataclasses import dataclass
from pathlib import Path

DATA = Path("data")
INPUT_LINKS = DATA / "inputs"
LABELS = DATA / "labels"
NLI_CACHE = DATA / ".cache" / "nli.sqlite"
PLOTS = DATA / "plots"
REPORTS = Path("reports")
RESUME = DATA / ".resume"
SOURCE_DIGESTS = DATA / "source"
WARM_START = "warm_start"

# The statistics file in an artifact's directory. Parquet readers skip names that start with an underscore.
COUNTS_FILE = "_counts.json"


def format_run_name(variant: str, seed: int) -> str:
    """Format the name of a seeded run.

    Args:
        variant: The system's name, such as "dual".
        seed: The training seed.

    Returns:
        A name such as "dual-0".
    """
    return f"{variant}-{seed}"


def format_guarded_name(variant: str) -> str:
    """Format the name of the system that runs a variant with the guard.

    Args:
        variant: The trained variant, such as "dual".

    Returns:
        A name such as "dual_guard".
    """
    return f"{variant}_guard"


def resolve_model_name(name: str | Path) -> str | Path:
    """Distinguish a local model from a hub model, as `transformers` does.

    Args:
        name: A directory or a hub name.

    Returns:
        The absolute path of the directory, or `name` if there is no such directory.
    """
    return Path(name).absolute() if Path(name).is_dir() else name


def get_resume_directory(output_directory: Path) -> Path:
    """Return the directory for a stage's unfinished work, which git and DVC ignore.

    Args:
        output_directory: The stage's output, under `DATA`.

    Returns:
        A directory under `DATA`, so that an atomic rename can move the result to `output_directory`.
    """
    return RESUME / "--".join(output_directory.relative_to(DATA).parts)


@dataclass(frozen=True, slots=True)
class Layout:
    """The artifact paths of one corpus.

    Attributes:
        name: The corpus's key in `corpora` or `headline_corpora`.
    """

    name: str

    @property
    def corpus(self) -> Path:
        """The directory of the `Example` records, with one subdirectory per split."""
        return DATA / "corpus" / self.name

    @property
    def annotated(self) -> Path:
        """The directory of the `Annotation` records, with one subdirectory per split."""
        return DATA / "annotated" / self.name

    @property
    def mapped(self) -> Path:
        """The directory of the `MappedPair` records, with one subdirectory per split."""
        return DATA / "mapped" / self.name

    @property
    def facts(self) -> Path:
        """The directory of the `HeadlineExample` records, with one subdirectory per split."""
        return DATA / "facts" / self.name

    @property
    def swaps(self) -> Path:
        """The directory of the `ProbeItem` records, which are in its `test` subdirectory."""
        return DATA / "swaps" / self.name

    @property
    def probes(self) -> Path:
        """The directory of the `Preferences` records of all runs."""
        return DATA / "probes" / self.name

    @property
    def scores(self) -> Path:
        """The directory of the `Score` records of all runs."""
        return DATA / "scores" / self.name

    @property
    def checks(self) -> Path:
        """The directory of the `Check` records of all runs."""
        return DATA / "checks" / self.name

    @property
    def metrics(self) -> Path:
        """The JSON file that `dvc metrics` reads."""
        return Path("metrics") / f"{self.name}.json"

    def get_model_directory(self, run_name: str) -> Path:
        """Locate a trained model.

        Args:
            run_name: The name of a trained run.

        Returns:
            The directory of the checkpoint and its model card.
        """
        return DATA / "models" / self.name / run_name

    def get_checkpoint_record_path(self, system: str) -> Path:
        """Locate the record of an external checkpoint.

        Args:
            system: A key of `checkpoint_systems`.

        Returns:
            The JSON file with the checkpoint's name and digest.
        """
        return DATA / "models" / self.name / f"{system}.json"

    def get_training_directory(self, run_name: str) -> Path:
        """Locate the logs of a training run.

        Args:
            run_name: The name of a trained run.

        Returns:
            The directory of `steps.csv`, `validation.csv` and the counts file.
        """
        return DATA / "training" / self.name / run_name

    def get_summary_directory(self, run_name: str) -> Path:
        """Locate a run's summaries of the test split.

        Args:
            run_name: The name of any run.

        Returns:
            The directory of the `Summary` records.
        """
        return DATA / "summaries" / self.name / run_name


@dataclass(frozen=True, slots=True)
class Run:
    """One set of summaries of a corpus's test split.

    Attributes:
        name: The name of the run's directories: `system`, followed by `seed` if there is one.
        system: A variant, a guarded variant, or the name of a system that the pipeline does not train.
        seed: The training seed, or None if the pipeline does not train the system.
        model: The hub name or directory of the checkpoint that generates the summaries, if there is one.
        guarded: Whether the summaries are generated with the guard.
    """

    name: str
    system: str
    seed: int | None
    model: str | None = None
    guarded: bool = False

    @property
    def trained(self) -> bool:
        """Whether a stage trained a model of this name."""
        return self.seed is not None and not self.guarded
