# Every target sets up what it needs in .venv. Only Python 3.11+ and make are required.

VENV ?= .venv
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11 python; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
RUN = $(VENV)/bin/python -m
INSTALL = $(RUN) pip install --quiet --disable-pip-version-check
# Checking every access makes the largest corpus take minutes. ARGS=tests/search/test_exactness.py includes it.
KERNEL_TESTS = -k 'not [large' tests/native tests/codec tests/analysis/test_tokenizer.py tests/analysis/test_compounds.py tests/segments/test_merging.py \
	tests/search/test_exactness.py tests/search/test_sorting.py \
	tests/search/test_levenshtein.py tests/segments/test_intake.py tests/test_sparse_fields.py

.PHONY: help demo test checked lint wheel clean

help:
	@echo "make demo    index the standard library's docstrings, and search them"
	@echo "make test    run the tests, then make checked; or only those that ARGS gives to pytest"
	@echo "make checked run the kernels' tests, or ARGS, with every access to memory checked"
	@echo "make lint    run ruff and mypy"
	@echo "make wheel   build the wheel into dist/"
	@echo "make clean   remove .venv and what was built"

demo: $(VENV)/.installed
	@$(RUN) tools.demo

test: $(VENV)/.installed-dev
	$(RUN) tinysearch warm
	$(RUN) pytest -q --numprocesses 2 --dist loadfile $(ARGS)
	$(if $(ARGS),,$(MAKE) --no-print-directory checked)

checked: $(VENV)/.installed-dev
	TINYSEARCH_CHECKED=1 $(RUN) tinysearch warm
	TINYSEARCH_CHECKED=1 $(RUN) pytest -q --numprocesses 2 --dist loadfile $(or $(ARGS),$(KERNEL_TESTS))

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
