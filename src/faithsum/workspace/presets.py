"""A new workspace's parameters: params.yaml, a preset's overrides, and the user's data."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from ruamel.yaml import YAML

from faithsum.corpus.settings import DataSettings
from faithsum.corpus.sources import validate_source
from faithsum.errors import FaithsumError
from faithsum.models.decode_settings import DecodeSettings

Preset = Literal["quick", "paper", "train"]
_HEADER = "# Every setting of the pipeline, from faithsum's `{}` preset. See faithsum's docs/parameters.md.\n"
_HUB_NAME = re.compile(r"(\w[\w.-]*/[\w.-]+)(?::(.+))?")
_FILE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".gz", ".parquet", ".txt")


def _create_yaml() -> YAML:
    yaml = YAML()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 4096
    yaml.representer.add_representer(
        type(None), lambda representer, _: representer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def apply_overrides(parameters: Any, overrides: Mapping[str, Any]) -> None:
    """Merge overrides into parameters, recursively and in place.

    Args:
        parameters: The loaded YAML mapping.
        overrides: The new values. A non-empty mapping is merged into an existing key. Any other value replaces it.
    """
    for key, value in overrides.items():
        if isinstance(value, Mapping) and value and key in parameters:
            apply_overrides(parameters[key], value)
        else:
            parameters[key] = value


def build_data_settings(source: str, document_column: str | None, summary_column: str | None) -> DataSettings:
    """Build and validate the settings of a user's data source.

    Args:
        source: A file, a directory, or a hub name with an optional `:config` suffix.
        document_column: The name of the document column, or None to detect it.
        summary_column: The name of the summary column, or None to detect it.

    Returns:
        The settings. A local path is absolute, so that it also resolves under `dvc exp run --temp` and `--queue`.

    Raises:
        FaithsumError: If `source` is neither an existing path nor a hub name, or its columns cannot be read.
    """
    columns = {"document_column": document_column, "summary_column": summary_column}
    path = Path(source).expanduser()
    if path.exists():
        settings = DataSettings.model_validate({"path": str(path.resolve()), **columns})
    elif (match := _HUB_NAME.fullmatch(source)) and not source.lower().endswith(_FILE_SUFFIXES):
        settings = DataSettings.model_validate({"hub": match[1], "hub_config": match[2], **columns})
    else:
        raise FaithsumError(
            f"{source} does not exist. Pass a file, a directory or a hub name such as EdinburghNLP/xsum."
        )
    validate_source(settings)
    return settings


def _derive_corpus_name(data: DataSettings) -> str:
    stem = Path(data.hub or data.path).name.split(".")[0]
    return "_".join(re.findall("[a-z0-9]+", stem.lower())).lstrip("0123456789_") or "own"


def write_parameters(
    template_path: Path,
    output_path: Path,
    preset: Preset,
    data: DataSettings | None,
    headline_data: DataSettings | None,
) -> None:
    """Write a new workspace's `params.yaml`, keeping the template's comments.

    Args:
        template_path: The default `params.yaml`.
        output_path: The file to write.
        preset: The preset whose overrides apply.
        data: The user's documents and summaries, which replace the preset's `corpora`, or None.
        headline_data: The user's sentences and headlines, which replace the preset's `headline_corpora`, or None.
    """
    yaml = _create_yaml()
    body = re.sub(r"\A(#.*\n)+", "", template_path.read_text("utf-8"))
    parameters = yaml.load(_HEADER.format(preset) + body)
    apply_overrides(parameters, yaml.load(Path(__file__).with_name("presets") / f"{preset}.yaml"))
    sample_headlines = parameters["headline_corpora"]["gigaword"]
    if data:
        corpus = {"data": data.model_dump(), "second_stage": None, "decode": DecodeSettings().model_dump()}
        parameters["corpora"] = {_derive_corpus_name(data): corpus}
    elif headline_data and preset != "paper":
        parameters["corpora"] = {}
    if headline_data:
        name = "gigaword" if preset == "paper" else _derive_corpus_name(headline_data)
        name += "_headlines" * (name in parameters["corpora"])
        parameters["headline_corpora"] = {
            name: {"data": headline_data.model_dump(), "decode": sample_headlines["decode"]}
        }
    elif data or preset != "quick":  # Gigaword is licensed, so it cannot be fetched.
        parameters["headline_corpora"] = {}
    yaml.dump(parameters, output_path)
