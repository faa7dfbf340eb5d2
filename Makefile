PYTHON ?= python3
BIN := .venv/bin
OUT ?= out/demo
# Three processes keep two cores busy, since the service's tests spend much of their time waiting.
PYTEST := $(BIN)/pytest -n 3 --dist loadgroup --no-loadscope-reorder

.PHONY: demo test test-all lint bench docs lock

demo: .venv/core  ## Generate a batch from examples/people.csv, and benchmark the bundled detector
	$(BIN)/specimen generate --metadata examples/people.csv --out $(OUT)
	$(BIN)/specimen benchmark --detector baseline --out $(OUT)-benchmark

test: .venv/dev  ## Tests that need torch skip until `make .venv/ml`
	$(PYTEST) -m "not slow"

test-all: .venv/dev
	$(PYTEST)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev
	$(BIN)/python -m benchmarks

docs: .venv/core  ## The pages that are made by commands
	$(BIN)/specimen parameters > docs/parameters.md
	$(BIN)/python -m scripts.gallery docs

LOCK := $(BIN)/uv pip compile pyproject.toml --quiet --no-header --no-annotate \
	--python-version 3.12 --python-platform x86_64-manylinux_2_36

# The two images get the same versions, since a batch that one began may be finished by the other.
lock: $(BIN)/uv  ## The versions that the Dockerfile installs. UPGRADE=--upgrade takes the newest
	$(LOCK) --extra cluster --extra cuda $(UPGRADE) --output-file deploy/locks/cuda.txt
	$(LOCK) --extra cluster --upgrade --constraints deploy/locks/cuda.txt --output-file deploy/locks/cpu.txt

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/core: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable .
	touch $@

.venv/dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]'
	touch $@

# By pip, which follows the machine's own choice of a torch build.
.venv/ml: .venv/dev
	$(BIN)/pip install --quiet --no-compile --editable '.[ml]'
	touch $@
