"""SummaC-Conv's layer, and the loading of its weights."""

import hashlib
import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from urllib.request import urlopen

import numpy as np
from numpy.typing import ArrayLike, NDArray
from platformdirs import user_cache_path
from pydantic import Field, ValidationError

from faithsum.errors import FaithsumError
from faithsum.scoring.settings import ScoreSettings
from faithsum.settings import Settings
from faithsum.storage.atomic import write_file_atomically
from faithsum.storage.digests import compute_file_digest

# The summac package's "percentile" bins of entailment.
BIN_EDGES = (
    *(0.0, 0.01, 0.02, 0.03, 0.04, 0.07, 0.13, 0.37, 0.90, 0.91, 0.92, 0.93),
    *(0.94, 0.95, 0.955, 0.96, 0.965, 0.97, 0.975, 0.98, 0.985, 0.99, 0.995, 1.0),
)
BIN_COUNT = len(BIN_EDGES) - 1

PUBLISHED_MODEL = "tals/albert-xlarge-vitaminc-mnli"
PUBLISHED_URL = "https://github.com/tingofurro/summac/raw/master/summac_conv_vitc_sent_perc_e.bin"
PUBLISHED_SHA256 = "cd880581f59bd47b8968c7f48d754cd617dfe9b256d8d76fdcbc0fa4a3b3c6fe"
_BUNDLED_LAYER_DIRECTORY = Path(__file__).with_name("conv_layers")


class FittedLayer(Settings):
    """The JSON file that `faithsum fit-conv` writes. Each article contributes one true and one corrupted claim.

    Attributes:
        nli_model: The NLI model that the layer was fitted for.
        nli_revision: That model's revision.
        weights: The weight of each histogram bin.
        bias: The intercept of the logit.
        training_articles: The number of articles that the layer was fitted on.
        held_out_articles: The number of articles that it was evaluated on.
        held_out_accuracy: The accuracy on their claims, at a probability threshold of 0.5.
        held_out_auc: The area under the ROC curve on their claims.
    """

    nli_model: str
    nli_revision: str
    weights: Annotated[tuple[float, ...], Field(min_length=BIN_COUNT, max_length=BIN_COUNT)]
    bias: float
    training_articles: int
    held_out_articles: int
    held_out_accuracy: float
    held_out_auc: float


def compute_histogram(entailments: ArrayLike) -> NDArray[np.int64]:
    """Count the document sentences in each bin of entailment of one summary sentence.

    Args:
        entailments: Entailment probabilities, of shape (document sentences,).

    Returns:
        The counts, of shape (`BIN_COUNT`,).
    """
    return np.histogram(entailments, BIN_EDGES)[0]


@dataclass(frozen=True, slots=True)
class ConvLayer:
    """The summac package's two linear layers, mean and softmax, as one equivalent logistic regression.

    Attributes:
        source: "published", "fitted" or "file".
        weights: The weight of each histogram bin.
        bias: The intercept of the logit.
        state_file: The weights' file if it is in the package's format, and otherwise None.
    """

    source: str
    weights: tuple[float, ...]
    bias: float
    state_file: Path | None = None

    @property
    def name(self) -> str:
        """The source and a digest of the weights, for the signature."""
        return f"{self.source}@{hashlib.sha256(repr((self.weights, self.bias)).encode()).hexdigest()[:8]}"

    def compute_score(self, entailments: NDArray[np.float64]) -> float:
        """Compute the SummaC-Conv score of one summary.

        Args:
            entailments: Entailment probabilities, of shape (document sentences, summary sentences).

        Returns:
            The probability that the summary is consistent with the document.
        """
        from scipy.special import expit

        logit = np.mean([compute_histogram(column) for column in entailments.T], axis=0) @ self.weights + self.bias
        return float(expit(logit))


def _fetch_published_weights() -> Path:
    path = user_cache_path("faithsum") / Path(PUBLISHED_URL).name
    if path.is_file() and compute_file_digest(path) == PUBLISHED_SHA256:
        return path
    remedy = "Run `faithsum fetch` with internet access, or pass the file's path as `conv_weights`."
    try:
        with urlopen(PUBLISHED_URL, timeout=60) as response:
            content = response.read()
    except OSError as error:
        raise FaithsumError(f"Cannot download {PUBLISHED_URL}: {error}. {remedy}") from error
    if hashlib.sha256(content).hexdigest() != PUBLISHED_SHA256:
        raise FaithsumError(f"{PUBLISHED_URL} does not have the SHA-256 {PUBLISHED_SHA256}. {remedy}")
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)
    return path


def _read_state_dict(path: Path) -> ConvLayer:
    import torch

    try:
        state_dict = torch.load(path, map_location="cpu", weights_only=True)
        final_weights, final_biases = state_dict["layer_final.weight"].double(), state_dict["layer_final.bias"].double()
        scale = (final_weights[1] - final_weights[0]).sum()
        weights = scale * state_dict["mlp.weight"].double().reshape(BIN_COUNT)
        bias = scale * state_dict["mlp.bias"].double() + final_biases[1] - final_biases[0]
    except (pickle.UnpicklingError, EOFError, RuntimeError, LookupError, TypeError) as error:
        raise FaithsumError(
            f"{path} does not contain SummaC-Conv weights for percentile bins of entailment. "
            "Pass such a file, or a .json file from `faithsum fit-conv`."
        ) from error
    source = "published" if compute_file_digest(path) == PUBLISHED_SHA256 else "file"
    return ConvLayer(source, tuple(weights.tolist()), bias.item(), path.absolute())


def _validate_nli_model(weights_name: object, expected_model: str, nli_model: str) -> None:
    # A local directory may be a copy of the expected model, which its path does not show.
    if nli_model != expected_model and not Path(nli_model).is_dir():
        raise FaithsumError(
            f'The Conv weights "{weights_name}" were fitted for "{expected_model}", not for "{nli_model}". '
            "Use that model, or fit a layer for this one with `faithsum fit-conv`."
        )


def _read_fitted_layer(path: Path, nli_model: str) -> ConvLayer:
    try:
        fitted_layer = FittedLayer.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise FaithsumError(f"{path} is not a Conv layer. Write one with `faithsum fit-conv`.") from error
    _validate_nli_model(path, fitted_layer.nli_model, nli_model)
    return ConvLayer("fitted", fitted_layer.weights, fitted_layer.bias)


def find_layer(settings: ScoreSettings) -> ConvLayer | None:
    """Load the Conv layer that the settings select, and download the published weights on first use.

    Args:
        settings: Supplies `conv_weights` and `nli_model`.

    Returns:
        The layer, or None if `conv_weights` is None and no layer is bundled for `nli_model`.

    Raises:
        FaithsumError: If the weights are missing or invalid, or were fitted for another NLI model.
    """
    if settings.conv_weights is None:
        bundled_path = _BUNDLED_LAYER_DIRECTORY / f"{settings.nli_model.replace('/', '--')}.json"
        return _read_fitted_layer(bundled_path, settings.nli_model) if bundled_path.is_file() else None
    if settings.conv_weights == "published":
        _validate_nli_model("published", PUBLISHED_MODEL, settings.nli_model)
        return _read_state_dict(_fetch_published_weights())
    path = Path(settings.conv_weights)
    if not path.is_file():
        raise FaithsumError(f'The Conv weights {path} do not exist. Pass a file, or "published".')
    return _read_fitted_layer(path, settings.nli_model) if path.suffix == ".json" else _read_state_dict(path)
