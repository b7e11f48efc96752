"""Fixed paths through which DVC tracks the local models and files that parameters name.

`dvc.yaml` cannot depend on `${model.name}` itself, because a hub name or null is not a path.
"""

import json
import os
from pathlib import Path

from faithsum.storage.atomic import write_file_atomically
from faithsum.workspace.layout import INPUT_LINKS
from faithsum.workspace.parameters import Parameters

# The only declared output of the `inputs` stage. DVC fails on an output that contains a broken link.
_MANIFEST_FILE = "names.json"


def update_input_links(parameters: Parameters, link_directory: Path = INPUT_LINKS) -> None:
    """Create one entry for each parameter that can name a local model or file, and leave correct entries unchanged.

    The entry is a symbolic link if the value is an existing path, and otherwise a file that contains the value.

    Args:
        parameters: The workspace's parameters.
        link_directory: The directory of the entries, which are named after their parameters.
    """
    values = {
        "model.name": parameters.model.name,
        "ftsum.glove": parameters.ftsum.glove,
        "score.nli_model": parameters.score.nli_model,
        "score.conv_weights": parameters.score.conv_weights,
        "check.nli_model": parameters.check.nli_model,
        "check.ner_model": parameters.check.ner_model,
        "guard.nli_model": parameters.guard.nli_model,
        "guard.ner_model": parameters.guard.ner_model,
        **{f"checkpoint_systems.{key}": system.model for key, system in parameters.checkpoint_systems.items()},
    }
    link_directory.mkdir(parents=True, exist_ok=True)
    for key, value in values.items():
        if value and Path(value).exists():
            _update_link(link_directory / key, Path(value))
        else:
            _update_file(link_directory / key, value)
    _update_file(link_directory / _MANIFEST_FILE, values)


def _update_link(link: Path, target: Path) -> None:
    if not target.is_absolute():
        # A relative link stays valid when the workspace moves.
        target = Path(os.path.relpath(target.absolute(), link.parent.resolve()))
    if not (link.is_symlink() and link.readlink() == target):
        link.unlink(missing_ok=True)
        link.symlink_to(target)


def _update_file(path: Path, value: object) -> None:
    text = json.dumps(value, indent=2) + "\n"
    if path.is_symlink():
        # `write_file_atomically` follows links, so it would overwrite the user's file.
        path.unlink(missing_ok=True)
    if not path.exists() or path.read_text() != text:
        with write_file_atomically(path) as temporary_path:
            temporary_path.write_text(text)
