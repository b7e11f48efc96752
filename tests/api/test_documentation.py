"""The code examples of `docs/api.md`."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_api_page_examples_run(tmp_path, monkeypatch, tiny_bart):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "api.md").read_text().replace("facebook/bart-large-cnn", tiny_bart)
    namespace = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), namespace)
    assert len(namespace["summaries"]) == 1
    assert namespace["scores"].rows[0]["rouge1"] > 50
    assert [finding.text for finding in namespace["result"].findings] == ["Bergen"]
    assert "Ingrid Solheim opened new library" in " ".join(namespace["fact_lists"][0])
    assert (tmp_path / "workspace" / "dvc.yaml").exists()
