"""The schema of `params.yaml`. Every stage validates the whole file before it starts."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from faithsum.alignment.settings import LossSettings, Variant
from faithsum.annotation.settings import AnnotateSettings, FactSettings
from faithsum.checking.settings import CheckSettings
from faithsum.corpus.settings import DataSettings
from faithsum.errors import FaithsumError
from faithsum.guard.settings import GuardSettings
from faithsum.models.decode_settings import DecodeSettings, GenerateSettings
from faithsum.models.ftsum.settings import FTSumSettings, HeadlineVariant
from faithsum.preprocessing.settings import ModelSettings
from faithsum.reporting.settings import ReportSettings
from faithsum.runtime.cluster import ClusterSettings
from faithsum.scoring.settings import ScoreSettings
from faithsum.settings import Settings
from faithsum.training.settings import TrainSettings
from faithsum.workspace.layout import Layout, Run, format_guarded_name, format_run_name

BASELINE = "baseline"
LEAD = "lead"


def _validate_name(name: object) -> object:
    if not (isinstance(name, str) and re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name)):
        raise ValueError("a name must start with a letter and have only A-Z, a-z, 0-9 and _, such as 'my_news'")
    return name


# These names become directory names and parts of stage names, which DVC joins with hyphens.
Name = Annotated[str, BeforeValidator(_validate_name)]


class HeadlineCorpus(Settings):
    """An entry of `headline_corpora`.

    Attributes:
        data: The source and its splits.
        decode: The beam search settings of the models trained on it.
    """

    data: DataSettings
    decode: DecodeSettings


class Corpus(HeadlineCorpus):
    """An entry of `corpora`.

    Attributes:
        second_stage: The text in which a pair needs a coreference chain to enter the second training stage, or None
            for a single stage.
    """

    second_stage: Literal["source", "summary"] | None = None

    @property
    def two_stage(self) -> bool:
        """Whether a warm start on all pairs precedes the training of each variant."""
        return self.second_stage is not None


class ExternalSystem(Settings):
    """A system that the pipeline evaluates but does not train.

    Attributes:
        corpus: The corpus on whose test split it is evaluated.
    """

    corpus: str


class CheckpointSystem(ExternalSystem):
    """An entry of `checkpoint_systems`.

    Attributes:
        model: A hub name or a directory.
        guard: Whether to generate with the guard.
    """

    model: str
    guard: bool = False


class FileSystem(ExternalSystem):
    """An entry of `file_systems`.

    Attributes:
        path: The file with the system's summaries.
    """

    path: str


class Parameters(Settings):
    """The content of `params.yaml`, with one attribute per top-level key. `docs/parameters.md` describes them."""

    seeds: tuple[NonNegativeInt, ...] = Field(min_length=1)
    variants: tuple[Variant, ...]
    # Trained systems that also generate summaries with the guard.
    guarded: tuple[Literal["baseline"] | Variant, ...] = ()
    headline_variants: tuple[HeadlineVariant, ...]
    corpora: dict[Name, Corpus]
    headline_corpora: dict[Name, HeadlineCorpus]
    checkpoint_systems: dict[Name, CheckpointSystem]
    file_systems: dict[Name, FileSystem]
    annotate: AnnotateSettings
    model: ModelSettings
    train: TrainSettings
    loss: LossSettings
    facts: FactSettings
    ftsum: FTSumSettings
    ftsum_train: TrainSettings
    generate: GenerateSettings
    guard: GuardSettings = GuardSettings()
    score: ScoreSettings
    check: CheckSettings
    report: ReportSettings
    cluster: ClusterSettings

    @model_validator(mode="after")
    def _validate_names(self) -> Self:
        corpus_names = [*self.corpora, *self.headline_corpora]
        if duplicate_names := self.corpora.keys() & self.headline_corpora.keys():
            raise ValueError(
                f"corpora and headline_corpora must have distinct keys, got {sorted(duplicate_names)} in both"
            )
        if self.headline_corpora and "s2s_att" not in self.headline_variants:
            raise ValueError("headline_variants must include s2s_att, the baseline of every comparison")
        if untrained_variants := set(self.guarded) - {BASELINE, *self.variants}:
            raise ValueError(f"guarded contains {', '.join(sorted(untrained_variants))}, which is not in variants")
        reserved_names = (
            "reference",
            BASELINE,
            LEAD,
            *self.variants,
            *self.headline_variants,
            *map(format_guarded_name, self.guarded),
        )
        for name, system in (*self.checkpoint_systems.items(), *self.file_systems.items()):
            if system.corpus not in corpus_names:
                raise ValueError(f'the corpus of system {name} must be one of {corpus_names}, got "{system.corpus}"')
            if name in reserved_names:
                raise ValueError(f'the system name "{name}" is reserved. Choose another name')
        return self

    def get_corpus(self, name: str) -> HeadlineCorpus:
        """Look up a corpus of either type.

        Args:
            name: A key of `corpora` or `headline_corpora`.

        Returns:
            The corpus's settings.
        """
        return self.corpora[name] if name in self.corpora else self.headline_corpora[name]

    def list_runs(self, corpus: str) -> list[Run]:
        """List the runs that are evaluated on a corpus.

        Args:
            corpus: A key of `corpora` or `headline_corpora`.

        Returns:
            The runs of every system and seed, starting with the baseline's.
        """
        if corpus in self.corpora:
            runs = [
                *self._build_seeded_runs(corpus, [BASELINE, *self.variants]),
                *self._build_seeded_runs(corpus, self.guarded, guarded=True),
            ]
        else:
            variants = sorted(self.headline_variants, key=lambda name: name != "s2s_att")
            runs = [*self._build_seeded_runs(corpus, variants), Run(LEAD, LEAD, None)]
        runs += [
            Run(name, name, None, system.model, system.guard)
            for name, system in self.checkpoint_systems.items()
            if system.corpus == corpus
        ]
        return runs + [Run(name, name, None) for name, system in self.file_systems.items() if system.corpus == corpus]

    def _build_seeded_runs(self, corpus: str, variants: Iterable[str], *, guarded: bool = False) -> Iterator[Run]:
        for variant, seed in product(variants, self.seeds):
            system = format_guarded_name(variant) if guarded else variant
            model_directory = Layout(corpus).get_model_directory(format_run_name(variant, seed))
            yield Run(format_run_name(system, seed), system, seed, str(model_directory), guarded)


def load_parameters(path: Path = Path("params.yaml")) -> Parameters:
    """Read and validate a parameters file.

    Args:
        path: The YAML file.

    Returns:
        The validated parameters.

    Raises:
        FaithsumError: If the file is missing, is not valid YAML, or has unknown keys or invalid values.
    """
    try:
        return Parameters.model_validate(YAML(typ="safe").load(path))
    except FileNotFoundError as error:
        raise FaithsumError(
            f"{path} does not exist. Run this in a workspace, or create one with `faithsum init DIR`."
        ) from error
    except YAMLError as error:
        raise FaithsumError(f"{path} is not valid YAML: {error}") from error
    except ValidationError as error:
        raise FaithsumError(f"{path} has invalid parameters:\n{_format_validation_error(error)}") from error


def _format_validation_error(error: ValidationError) -> str:
    lines = []
    for details in error.errors():
        key = ".".join(str(part) for part in details["loc"] if part != "[key]") or "parameters"
        message = details["msg"].removeprefix("Value error, ")
        if details["type"] == "extra_forbidden":
            lines.append(f"  {key}: no such parameter. Check its spelling.")
        elif isinstance(details["input"], dict):
            lines.append(f"  {key}: {message}.")
        else:
            lines.append(f"  {key}: {message}, not {details['input']!r}.")
    return "\n".join(lines)
