"""Validation of the parameters that name a model or a file, so that a typo fails before the slow stages."""

from pathlib import Path

from faithsum.errors import FaithsumError
from faithsum.models.pretrained import load_pretrained
from faithsum.models.tokenizer import Tokenizer
from faithsum.scoring.plan import build_scoring_plan
from faithsum.workspace.parameters import Parameters


def validate_named_resources(parameters: Parameters) -> None:
    """Verify that the named models and files exist. It loads configurations and tokenizers, but no weights.

    Args:
        parameters: The workspace's parameters.

    Raises:
        FaithsumError: If a model cannot be loaded or a file is missing.
    """
    from transformers import AutoConfig

    if parameters.corpora:
        Tokenizer(parameters.model.name)
    for system in parameters.checkpoint_systems.values():
        Tokenizer(system.model)
    glove = parameters.ftsum.glove
    if parameters.headline_corpora and glove not in (None, "download") and not Path(str(glove)).is_file():
        raise FaithsumError(f"ftsum.glove must be an existing GloVe file, download or null, got {glove}.")
    build_scoring_plan(parameters.score)
    check_settings = [parameters.check] * parameters.check.enabled
    if parameters.guarded or any(system.guard for system in parameters.checkpoint_systems.values()):
        check_settings.append(parameters.guard.build_check_settings())
    for name in sorted({name for settings in check_settings for name in (settings.nli_model, settings.ner_model)}):
        load_pretrained(AutoConfig, name)
