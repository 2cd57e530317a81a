# Each target makes .venv and installs the programs that it needs, saying so first.

PYTHON ?= python3
BIN := .venv/bin
SYSTEM := sh .ci/system-packages
PYTEST := $(BIN)/pytest -n 2

.PHONY: demo lint test test-slow test-all benchmark mutate soak

demo: .venv/.base
	@$(SYSTEM) libpython iverilog
	$(BIN)/folthret run iris

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	@$(SYSTEM) libpython iverilog verilator g++ git
	$(PYTEST) -m "not slow"

test-slow: .venv/.dev
	@$(SYSTEM) libpython iverilog verilator g++ git fashion-mnist berkeley-abc
	$(PYTEST) -m slow

# One after the other, even under -j: each fills both workers.
test-all: test
	@$(MAKE) --no-print-directory test-slow

benchmark: .venv/.dev
	@$(SYSTEM) libpython iverilog verilator g++ fashion-mnist fann
	$(BIN)/python -m benchmarks

mutate: .venv/.dev
	@$(SYSTEM) verilator g++ berkeley-abc
	$(BIN)/python -m verification.mutate

soak: .venv/.dev
	@$(SYSTEM) libpython iverilog verilator g++
	$(BIN)/python -m verification.soak

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("folthret needs Python 3.11 or later; name one with make PYTHON=...")'
	@PYTHON=$(PYTHON) $(SYSTEM) venv
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ .venv/.base
