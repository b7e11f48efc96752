"""Saving and loading of an FTSum model with its config and vocabularies."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pydantic import field_serializer, field_validator
from safetensors.torch import load_file, save_file

from faithsum.annotation.settings import FactSettings, ServerSettings
from faithsum.errors import FaithsumError
from faithsum.models.decode_settings import DecodeSettings
from faithsum.models.ftsum.model import FTSum
from faithsum.models.ftsum.settings import FTSumSettings, HeadlineVariant
from faithsum.models.ftsum.vocabulary import Vocabularies, Vocabulary
from faithsum.settings import Settings
from faithsum.storage.artifacts import FORMAT_VERSION, read_json, write_json

CONFIG_FILE = "ftsum.json"


class FTSumConfig(Settings):
    """The contents of `ftsum.json`.

    Attributes:
        variant: The architecture.
        model: Widths and vocabulary sizes.
        facts: The fact extraction settings that the model was trained with.
        decode: Beam search settings, with lengths in words.
    """

    variant: HeadlineVariant
    model: FTSumSettings
    facts: FactSettings
    decode: DecodeSettings

    @field_validator("facts")
    @classmethod
    def _reset_server_settings(cls, facts: FactSettings) -> FactSettings:
        """Keep the server's limits out of the training fingerprint. Older `ftsum.json` files contain them."""
        return facts.model_copy(update=ServerSettings().model_dump())

    @field_serializer("facts")
    def _omit_server_settings(self, facts: FactSettings) -> dict[str, Any]:
        return facts.model_dump(exclude=set(ServerSettings.model_fields))


@dataclass(frozen=True, slots=True)
class FTSumCheckpoint:
    """An FTSum model with its config and vocabularies.

    Attributes:
        config: The settings that `model` was built with.
        vocabularies: The words of its embedding tables.
        model: The network.
    """

    config: FTSumConfig
    vocabularies: Vocabularies
    model: FTSum

    @classmethod
    def create_untrained(cls, config: FTSumConfig, vocabularies: Vocabularies) -> Self:
        """Create a model with random weights from torch's global generator.

        Args:
            config: The variant and its settings.
            vocabularies: The source and target words.

        Returns:
            The checkpoint, on the CPU.
        """
        return cls(config, vocabularies, FTSum(config.variant, config.model, *map(len, vocabularies)))

    @classmethod
    def load_checkpoint(cls, directory: Path) -> Self:
        """Load a checkpoint.

        Args:
            directory: A directory that `save_checkpoint` wrote.

        Returns:
            The checkpoint, on the CPU and in evaluation mode.

        Raises:
            FaithsumError: If it has another format version.
        """
        stored_config = read_json(directory / CONFIG_FILE)
        if (version := stored_config.pop("format_version")) != FORMAT_VERSION:
            raise FaithsumError(
                f"{directory} has format version {version}, expected {FORMAT_VERSION}. Upgrade faithsum."
            )
        words = read_json(directory / "vocabularies.json")
        vocabularies = Vocabularies(Vocabulary(words["source"]), Vocabulary(words["target"]))
        checkpoint = cls.create_untrained(FTSumConfig.model_validate(stored_config), vocabularies)
        checkpoint.model.load_state_dict(load_file(directory / "model.safetensors"))
        checkpoint.model.eval()
        return checkpoint

    def save_checkpoint(self, directory: Path) -> None:
        """Write `ftsum.json`, `vocabularies.json` and `model.safetensors`.

        Args:
            directory: The output directory.
        """
        write_json(directory / CONFIG_FILE, {"format_version": FORMAT_VERSION, **self.config.model_dump()})
        write_json(
            directory / "vocabularies.json",
            {side: vocabulary.words for side, vocabulary in self.vocabularies._asdict().items()},
        )
        # On a GPU, a GRU's weights are views of one buffer, which safetensors cannot save.
        weights = {name: tensor.cpu().clone() for name, tensor in self.model.state_dict().items()}
        save_file(weights, directory / "model.safetensors")
