PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet -c constraints.txt -e
# Notebook kernels start whichever `python` comes first.
export PATH := $(CURDIR)/$(BIN):$(PATH)
override LMV_DATA := $(if $(filter ~%,$(LMV_DATA)),$(LMV_DATA),$(abspath $(LMV_DATA)))
export LMV_DATA

.PHONY: book test test-pages test-install lint refresh reproduce accept check bench data lab clean

book: .venv/installed
	$(BIN)/jupyter-book build . --all -W -n --keep-going

# loadscope keeps the cells of a notebook in order, on one worker.
test: .venv/installed
	$(BIN)/pytest -n 2 --dist loadscope --nbval --nbval-current-env --nbval-sanitize-with tests/nbval.cfg tests book

test-pages: .venv/installed
	$(INSTALL) ".[browser]"
	$(BIN)/pytest tests/checks/test_pages.py

test-install: .venv/installed
	$(BIN)/pytest tests/checks/test_install.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

refresh: .venv/installed
	$(BIN)/python -m tools.chapters refresh $(CHAPTER)

reproduce: .venv/installed
	$(BIN)/python -m tools.chapters reproduce $(CHAPTER) $(if $(ALL),--all)

accept check: .venv/installed
	$(BIN)/python -m tools.chapters $@ $(CHAPTER)

bench: .venv/installed
	$(INSTALL) ".[bench]" || echo "A peer did not install; it will be reported as missing."
	$(BIN)/python -m benchmarks $(JOB)

data: .venv/installed
	$(BIN)/python -m data_scripts $(SETS)

lab: .venv/installed
	$(INSTALL) ".[lab]"
	$(BIN)/jupyter lab book

clean:
	rm -rf _build dist .cache/work
	find lmvlib -name __pycache__ -prune -exec rm -r {} +

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) ".[book,test]"
	touch $@
