"""Train summarizers that do not mix up who did what, and prove it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from faithsum.errors import FaithsumError

if TYPE_CHECKING:
    from faithsum.api.facts import facts
    from faithsum.api.summarization import summarize, summarize_guarded
    from faithsum.checking.api import check
    from faithsum.scoring.api import score
    from faithsum.workspace.initialization import init

__all__ = ["FaithsumError", "check", "facts", "init", "score", "summarize", "summarize_guarded"]

# The module of each export. Imports are lazy, so that a command or stage loads only the libraries that it uses.
_EXPORT_MODULES = {
    "check": "checking.api",
    "facts": "api.facts",
    "init": "workspace.initialization",
    "score": "scoring.api",
    "summarize": "api.summarization",
    "summarize_guarded": "api.summarization",
}


def __getattr__(name: str) -> Any:
    if name not in _EXPORT_MODULES:
        raise AttributeError(f"module 'faithsum' has no attribute {name!r}")
    return getattr(import_module(f"faithsum.{_EXPORT_MODULES[name]}"), name)
