# `make demo` and `make test` need a C compiler and Python 3.11. They install the rest into .venv.
PYTHON ?= python3
VENV := .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: build demo test test-c test-python clean
.DEFAULT_GOAL := build

$(VENV)/ready: requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -r $<
	touch $@

SOURCES := $(shell find include src python/ext cmake -type f) CMakeLists.txt pyproject.toml
MODULES := $(wildcard python/ctckit/*.py)

# An editable install: Python modules are used where they lie, but a new one has to be listed.
$(VENV)/installed: $(VENV)/ready $(SOURCES) $(MODULES)
	$(BIN)/pip install -q --no-build-isolation --no-deps -e . \
	    --config-settings=build-dir=build/python --config-settings=install.strip=false
	touch $@

build: $(VENV)/installed

demo: build
	$(BIN)/python examples/demo.py

test: test-c test-python

# $(call c_tests,FOLDER,CMAKE OPTIONS) builds the library in build/FOLDER and runs the C tests.
c_tests = $(BIN)/cmake -S . -B build/$(1) -G Ninja --log-level=WARNING -DCTCKIT_TESTS=ON $(2) \
    && $(BIN)/cmake --build build/$(1) && $(BIN)/ctest --test-dir build/$(1) --output-on-failure -j 2

test-c: $(VENV)/ready
	$(call c_tests,c)

test-python: build
	$(BIN)/pytest -q

clean:
	rm -rf build $(VENV)

C_FILES := $(shell find include src python/ext tests examples -name '*.[ch]')

$(VENV)/linters: $(VENV)/ready requirements-lint.txt
	$(BIN)/pip install -q -r requirements-lint.txt
	touch $@

format: $(VENV)/linters
	$(BIN)/clang-format -i $(C_FILES)
	$(BIN)/ruff check -q --fix-only .
	$(BIN)/ruff format -q .

# The peers are large, so they get an environment of their own, from conda-forge.
PEERS ?= build/peers
$(PEERS)/ready:
	micromamba create -y -q -p $(abspath $(PEERS)) -c conda-forge python=3.11 pip ml_dtypes \
	    'pytorch=*=cpu*' jax optax
	touch $@

$(PEERS)/installed: $(PEERS)/ready $(VENV)/installed
	rm -rf build/wheel
	$(BIN)/pip wheel -q --no-build-isolation --no-deps -w build/wheel . \
	    --config-settings=build-dir=build/python
	$(PEERS)/bin/pip install -q --no-deps --force-reinstall build/wheel/*.whl
	touch $@

BENCHES ?= loss plans
bench: $(PEERS)/installed
	for name in $(BENCHES); do $(PEERS)/bin/python bench/$$name.py || exit; done
