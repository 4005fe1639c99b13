PYTHON ?= python3

.PHONY: run test lint bench

run test lint bench:
	@$(PYTHON) dev.py $@
