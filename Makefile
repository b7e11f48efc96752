PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# A folder of real corpora and labels, for the tests that need one: make test DATA=folder
PYTEST = .venv/bin/pytest $(if $(DATA),--data="$(DATA)")

.PHONY: repro test test-slow

repro: .venv/installed
	.venv/bin/dvc repro

test: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache
	$(PYTEST)

test-slow: .venv/installed
	$(PYTEST) -m slow

.venv/installed: pyproject.toml $(wildcard requirements*.txt)
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet $$(grep '^uv==' requirements-dev.txt)
	.venv/bin/uv pip install --quiet --compile-bytecode --python .venv/bin/python --editable '.[dev]'
	touch $@
