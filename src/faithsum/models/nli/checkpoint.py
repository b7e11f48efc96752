"""Resolution of an NLI model's name to a revision, without loading the weights."""

from dataclasses import dataclass
from pathlib import Path

from faithsum.errors import FaithsumError
from faithsum.storage.artifacts import read_json
from faithsum.storage.digests import compute_file_digest

# Models trained on FEVER or VitaminC use the second prefix of each pair.
_LABEL_PREFIXES = (("entail", "support"), ("contradict", "refute"), ("neutral", "not enough"))


@dataclass(frozen=True, slots=True)
class NLICheckpoint:
    """The identity and label order of an NLI model.

    Attributes:
        name: A hub name or a directory.
        revision: The hub's commit, or a digest of the directory's files.
        directory: The local directory of `config.json`.
        label_order: The model's output indices for entailment, contradiction and neutral.
        on_hub: Whether `name` is a hub name.
    """

    name: str
    revision: str
    directory: Path
    label_order: tuple[int, ...]
    on_hub: bool


def _fetch_config_file(name: str) -> Path:
    if Path(name, "config.json").is_file():
        return Path(name, "config.json").absolute()
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "config.json"))
    except (OSError, ValueError) as error:
        raise FaithsumError(
            f'Cannot find the NLI model "{name}": {str(error).strip().splitlines()[0]} Check the name or '
            "directory. For offline use, first run `faithsum fetch` on a machine with internet access."
        ) from error


def _read_label_order(name: str, config_path: Path) -> tuple[int, ...]:
    labels = {int(index): label.lower() for index, label in read_json(config_path).get("id2label", {}).items()}
    matches = [[index for index, label in labels.items() if label.startswith(prefixes)] for prefixes in _LABEL_PREFIXES]
    if any(len(indices) != 1 for indices in matches):
        raise FaithsumError(
            f'"{name}" is not a three-way NLI model: its labels are {list(labels.values())}. Choose another, '
            "or name entailment, contradiction and neutral under id2label in its config.json."
        )
    return tuple(indices[0] for indices in matches)


def find_checkpoint(name: str) -> NLICheckpoint:
    """Resolve an NLI model's name, downloading at most its `config.json`.

    Args:
        name: A hub name or a directory.

    Returns:
        The model's revision and label order.

    Raises:
        FaithsumError: If the model cannot be found, or lacks one of the three NLI labels.
    """
    config_path = _fetch_config_file(name)
    label_order, directory = _read_label_order(name, config_path), config_path.parent
    if not Path(name, "config.json").is_file():
        return NLICheckpoint(name, directory.name, directory, label_order, on_hub=True)
    files = sorted(path for path in directory.iterdir() if path.is_file() and path.suffix != ".md")
    return NLICheckpoint(name, compute_file_digest(*files), directory, label_order, on_hub=False)
