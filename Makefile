PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
RUNTIME := $(shell find schema firmware -name '*.[ch]') setup.py
C_FILES = $(shell git ls-files --cached --others --exclude-standard '*.c' '*.h' '*.cpp')

.PHONY: demo build test lint format clean

demo: $(VENV)/.demo
	$(BIN)/kernlet verify examples/digits.tflite --inputs examples/digits_inputs.npy --board mps2_an386

build: $(VENV)/.runtime

test: build
	$(BIN)/python -m pytest --numprocesses auto

lint: $(VENV)/.tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/clang-format --dry-run --Werror $(C_FILES)

format: $(VENV)/.tools
	$(BIN)/ruff check --fix-only --quiet
	$(BIN)/ruff format
	$(BIN)/clang-format -i $(C_FILES)

clean:
	rm -rf $(VENV) build dist host/*.egg-info host/kernlet/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml $(RUNTIME) | $(BIN)/python
	$(PIP) --editable '.[emulator]'
	touch $@

$(VENV)/.tools: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	touch $@ $(VENV)/.runtime

$(VENV)/.runtime: $(RUNTIME) | $(VENV)/.tools
	$(BIN)/python setup.py --quiet build_ext --inplace --force
	touch $@
