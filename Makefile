# Every target sets up what it needs in .venv. Only Python 3.11+ and make are required.

VENV ?= .venv
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11 python; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
RUN = $(VENV)/bin/python -m
INSTALL = $(RUN) pip install --quiet --disable-pip-version-check

.PHONY: help demo test lint wheel clean

help:
	@echo "make demo    index the standard library's docstrings, and search them"
	@echo "make test    run the tests; ARGS goes to pytest"
	@echo "make lint    run ruff and mypy"
	@echo "make wheel   build the wheel into dist/"
	@echo "make clean   remove .venv and what was built"

demo: $(VENV)/.installed
	@$(RUN) tools.demo

test: $(VENV)/.installed-dev
	$(RUN) tinysearch warm
	$(RUN) pytest -q --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.installed-dev
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

wheel: $(VENV)/bin/pip
	$(RUN) pip wheel --quiet --no-deps --wheel-dir dist .

clean:
	rm -rf .venv build dist

$(VENV)/bin/pip:
	$(if $(PYTHON),,$(error tinysearch needs Python 3.11 or later. Name one: make PYTHON=/path/to/python))
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(VENV)/bin/pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml | $(VENV)/bin/pip
	$(INSTALL) "pip>=25.1"
	$(INSTALL) --editable ".[all]" --group dev
	@touch $@ $(VENV)/.installed
