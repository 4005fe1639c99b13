PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test lint bench

run: $(VENV)/.has-credent
	@for exercise in courtroom football car_theft; do \
		echo; echo "== $$exercise"; \
		$(BIN)/credent run rulesets/$$exercise.rules rulesets/$$exercise.facts --trace || exit; \
	done

test: $(VENV)/.has-test
	$(BIN)/pytest -q

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: export PYTHONPATH := benchmarks/race:tests
bench: $(VENV)/.has-bench
	@for script in benchmarks/race/race.py benchmarks/*.py; do \
		echo; echo "== $$script"; $(BIN)/python $$script || failed=1; \
	done; exit $${failed:-0}

$(VENV)/.has-credent: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/.has-%: $(VENV)/.has-credent
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@
