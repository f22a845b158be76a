PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet -c constraints.txt -e
# Notebook kernels start whichever `python` comes first.
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Chapters run in their own folders. `abspath` would cut the path at each space.
DATA := $(value LMV_DATA)
override LMV_DATA := $(if $(filter-out /% ~%,$(firstword $(DATA))),$(CURDIR)/)$(DATA)
export LMV_DATA
# `make book STUDENT=1` leaves out the solutions, and builds into a folder of its own.
export LMV_STUDENT := $(filter-out 0,$(STUDENT))
# `make book STORED=1` shows the committed outputs, and executes nothing.
export LMV_STORED := $(filter-out 0,$(STORED))
OUT := $(if $(LMV_STUDENT),student,.)
# Exits with a message where the versions in constraints.txt cannot be installed.
SUPPORTED := -c 'import platform, sys; \
	(3, 11) <= sys.version_info[:2] <= (3, 14) or sys.exit("%s is Python %s, but 3.11 to 3.14 is \
	needed. Remove any .venv, and name another: make PYTHON=python3.11" \
	% (sys.executable, platform.python_version())); \
	(sys.platform, platform.machine()) != ("darwin", "x86_64") or sys.exit("The pinned Numba has \
	no wheel for Intel Macs. On Apple silicon, use an arm64 Python.")'

.PHONY: book pdf serve test test-pages test-install test-deep deep lint refresh reproduce accept check bench data photos lab clean

book: .venv/installed
	$(BIN)/jupyter-book build . -W -n --keep-going --path-output $(OUT)

pdf: book
	$(INSTALL) ".[browser]"
	$(BIN)/python -m tools.pdf $(OUT)/_build/html $(OUT)/_build/book.pdf $(if $(ALL),--all)

serve:
	$(PYTHON) -m http.server --bind 127.0.0.1 --directory $(OUT)/_build/html 8000

# loadscope keeps the cells of a notebook in order, on one worker.
test: .venv/test-tools
	$(BIN)/pytest -n 2 --dist loadscope --nbval --nbval-current-env --nbval-sanitize-with tests/nbval.cfg tests book

test-pages: .venv/test-tools
	$(INSTALL) ".[browser]"
	$(BIN)/pytest -n 2 --dist loadgroup tests/checks --ignore tests/checks/test_install.py --ignore tests/checks/test_deep.py

test-install: .venv/test-tools
	LMV_ALL=$(ALL) $(BIN)/pytest tests/checks/test_install.py

deep: .venv/installed
	$(INSTALL) ".[deep]"

test-deep: .venv/test-tools deep
	$(BIN)/pytest tests/checks/test_deep.py

lint: .venv/test-tools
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

photos: .venv/installed
	$(BIN)/python -m tools.fetch_photos

lab: .venv/installed
	$(INSTALL) ".[lab]"
	$(BIN)/jupyter lab book

clean:
	rm -rf _build student/_build dist .cache/work .cache/checks .cache/executed
	find lmvlib -name __pycache__ -prune -exec rm -r {} +

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) $(SUPPORTED)
	test -e .venv || $(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }
	test -e $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(BIN)/python $(SUPPORTED)
	$(INSTALL) ".[book]"
	touch $@

.venv/test-tools: .venv/installed
	$(INSTALL) ".[book,test]"
	touch $@
