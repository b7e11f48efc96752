"""The outputs of a finished training run: the model, its model card and the metrics."""

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from faithsum.storage.atomic import write_file_atomically
from faithsum.training.metrics import write_metrics

_MODEL_CARD_TEMPLATE = """\
---
pipeline_tag: summarization
tags:
  - faithsum
---

# {title}

{description}

It trained for {steps} steps, and this is step {best_step}, the best in validation: {validation}.
Its summaries can be wrong: `faithsum check` looks for entity errors in them.

```sh
faithsum summarize articles.csv --model THIS_DIRECTORY --output summaries.csv
```
"""


@dataclass(frozen=True, slots=True)
class TrainingResult:
    """The result of a training run. The field names are stored in JSON.

    Attributes:
        model: The directory of the model with the highest validation score.
        steps: The metrics of each logged step.
        validations: The metrics of each validation.
        counts: The run's summary, such as its step count, best step and that step's validation metrics.
    """

    model: Path
    steps: list[dict[str, float]]
    validations: list[dict[str, float]]
    counts: dict[str, Any]

    def write_json(self, path: Path) -> None:
        """Write this result atomically, which marks the run as finished.

        Args:
            path: A JSON file in the directory that contains `model`.
        """
        with write_file_atomically(path) as temporary_path:
            temporary_path.write_text(json.dumps(asdict(self) | {"model": self.model.name}))

    @classmethod
    def read_json(cls, path: Path) -> Self:
        """Read the result of a finished run.

        Args:
            path: The file that `write_json` wrote.

        Returns:
            The result, whose model is in the directory of `path`.
        """
        fields = json.loads(path.read_text())
        return cls(**fields | {"model": path.with_name(fields["model"])})

    def write_model(self, output_directory: Path, title: str, description: str) -> None:
        """Copy the best model, and add a model card as README.md.

        Args:
            output_directory: The destination, which may exist.
            title: The heading of the model card.
            description: Its first paragraph, in Markdown.
        """
        shutil.copytree(self.model, output_directory, dirs_exist_ok=True)
        metrics = self.counts["validation"].items()
        validation = ", ".join(f"{name} {value:.2f}" for name, value in metrics if name != "step")
        values = {**self.counts, "title": title, "description": description, "validation": validation}
        (output_directory / "README.md").write_text(_MODEL_CARD_TEMPLATE.format(**values), "utf-8")

    def write_metrics(self, output_directory: Path) -> None:
        """Write steps.csv and validation.csv.

        Args:
            output_directory: An existing directory.
        """
        write_metrics(output_directory / "steps.csv", self.steps)
        write_metrics(output_directory / "validation.csv", self.validations)
