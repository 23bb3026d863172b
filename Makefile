PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
TIMED_PYTHON := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE -u PYTHONDONTWRITEBYTECODE $(BIN)/python

.PHONY: demo test peers lint wheel bench sweep pictures

demo: $(VENV)/.base
	mkdir -p build
	$(BIN)/python -c "from sklearn.datasets import load_wine; \
	load_wine(as_frame=True).data.to_csv('build/wine.csv', index=False)"
	$(BIN)/linkwood tree build/wine.csv --scale standard -k 3 -o build/wine-clusters.csv \
	--plot build/wine-tree.png --report build/wine-report.html

test: $(VENV)/.test
	$(BIN)/pytest -n auto

peers: $(VENV)/.test
	$(BIN)/pytest tests/peers -s

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: | $(BIN)/python
	rm -f dist/linkwood-*.whl
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/python tests/installed/try_install.py dist/linkwood-*.whl

bench: $(VENV)/.bench
	$(TIMED_PYTHON) -m benchmarks $(ONLY)

sweep: $(VENV)/.bench
	$(TIMED_PYTHON) -m benchmarks.sweep $(ONLY)

pictures: $(VENV)/.base
	$(BIN)/python docs/images/draw.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
