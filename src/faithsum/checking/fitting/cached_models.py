"""The checker's models with an on-disk output cache, which speeds up refitting after a change to the rules."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

from faithsum.checking.models import CheckerModels, open_models
from faithsum.checking.settings import CheckSettings
from faithsum.models.ner import NameTag


def load_cached_models(settings: CheckSettings, cache_directory: Path) -> CheckerModels:
    """Wrap the checker's models in a persistent cache.

    Args:
        settings: The checker's settings.
        cache_directory: The directory of `nli.sqlite` and `tags.jsonl`. It is created if necessary.

    Returns:
        Models that compute only the outputs that the cache lacks.
    """
    cache_directory.mkdir(parents=True, exist_ok=True)
    models, path = open_models(settings, cache_directory / "nli.sqlite"), cache_directory / "tags.jsonl"
    tags_by_key = dict(map(json.loads, path.read_text("utf-8").splitlines())) if path.exists() else {}

    def compute_key(text: str) -> str:
        return hashlib.sha256(f"{settings.ner_model}\0{text}".encode()).hexdigest()[:32]

    def tag_names(texts: Sequence[str]) -> list[list[NameTag]]:
        if uncached_texts := [text for text in texts if compute_key(text) not in tags_by_key]:
            new_tags = {
                compute_key(text): list(map(astuple, tags))
                for text, tags in zip(uncached_texts, models.tag_names(uncached_texts), strict=True)
            }
            tags_by_key.update(new_tags)
            with path.open("a", encoding="utf-8") as file:
                file.writelines(f"{json.dumps(entry)}\n" for entry in new_tags.items())
        return [[NameTag(*fields) for fields in tags_by_key[compute_key(text)]] for text in texts]

    return CheckerModels(tag_names, models.classify_pairs)
