"""The checker's NER and NLI models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from faithsum.checking.settings import CheckSettings
from faithsum.checking.tasks import ModelFunctions
from faithsum.models.ner import NameTag, NameTagger
from faithsum.models.nli.predictor import NLIPredictor
from faithsum.models.nli.records import NLIPair, NLIPrediction


@dataclass(frozen=True, slots=True)
class CheckerModels:
    """The two models as batch functions.

    Attributes:
        tag_names: Maps texts to the NER tags of each.
        classify_pairs: Maps (premise, hypothesis) pairs to one prediction each.
    """

    tag_names: Callable[[Sequence[str]], list[list[NameTag]]]
    classify_pairs: Callable[[Sequence[NLIPair]], list[NLIPrediction]]

    def get_functions(self) -> ModelFunctions:
        """Return the models under the names by which tasks request them."""
        return {"ner": self.tag_names, "nli": self.classify_pairs}


def open_models(settings: CheckSettings, nli_cache: Path | None = None) -> CheckerModels:
    """Create the model functions. Each loads its model on its first call.

    Args:
        settings: The model names and the precision.
        nli_cache: An SQLite file that caches NLI predictions, or None for no cache.

    Returns:
        The models.
    """
    load_tagger = cache(lambda: NameTagger(settings.ner_model, settings.resolve_precision()))
    load_predictor = cache(lambda: NLIPredictor(settings.nli_model, settings.resolve_precision(), cache=nli_cache))
    return CheckerModels(lambda texts: load_tagger()(texts), lambda pairs: load_predictor().classify_pairs(pairs))
