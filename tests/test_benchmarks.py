from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = sorted(".".join(path.relative_to(ROOT).with_suffix("").parts) for path in ROOT.glob("benchmarks/**/*.py"))


@pytest.mark.parametrize("name", MODULES)
def test_benchmark_imports_only_existing_names(name, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    assert import_module(name).__doc__
