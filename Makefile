PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: run install test test-slurm lint bench gpu-check

# The demo's models are small, so two jobs side by side end sooner than one after the other on all cores.
HALF_OF_THE_CORES = $(shell $(BIN)/python -c "from snakemake.utils import available_cpu_count as n; print(max(1, n() // 2))")

run: .venv/installed
	$(BIN)/snakemake $(or $(ARGS),--max-threads $(HALF_OF_THE_CORES))

install: .venv/installed-dev

test: lint
	$(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

# Needs root and Slurm's packages: see docs/cluster.md. It reuses the local run of `make test`.
test-slurm: .venv/installed-dev
	$(BIN)/pytest -m slurm $(ARGS)

# Wants a quiet machine. docs/performance.md has the others, which need data or a GPU.
bench: .venv/installed-dev
	for name in attribution patching activation_patching bridge localizers generation decoding intervene tuning; do $(BIN)/python -m benchmarks.$$name || exit; done

# Run it first on a new GPU: see docs/performance.md. ARGS=--tiny needs none.
gpu-check: .venv/installed-dev
	$(BIN)/python -m benchmarks.gpu $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint
	$(BIN)/lint-imports
	$(BIN)/mypy

.venv/installed: envs/requirements.txt pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r envs/requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

.venv/installed-dev: .venv/installed envs/requirements-dev.txt
	$(BIN)/pip install --quiet -r envs/requirements.txt -r envs/requirements-dev.txt
	touch $@
