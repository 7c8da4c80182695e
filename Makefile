# `make demo` and `make test` need a C compiler and Python 3.11 or later. The rest goes into .venv.
# It is looked up now, as .venv goes first on the PATH below.
PYTHON := $(or $(shell command -v $(or $(PYTHON),python3)),$(PYTHON),python3)
VENV := .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: build demo test test-c test-python test-portable clean format bench check lint build-address \
    check-address check-threads check-avx512 check-neon
.DEFAULT_GOAL := build

# Python compiles the few modules that are imported, when they first are, and must keep the result.
unexport PYTHONDONTWRITEBYTECODE
INSTALL_PACKAGES := $(BIN)/pip install -q --no-compile

$(VENV)/ready: requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL_PACKAGES) -r $<
	touch $@

SOURCES := $(shell find include src cuda python/ext cmake -type f) CMakeLists.txt pyproject.toml
MODULES := $(shell find python/ctckit -name "*.py")

# An editable install: Python modules are used where they lie, but a new one has to be listed. The
# CUDA back end has targets of its own, in make/cuda.mk.
$(VENV)/installed: $(VENV)/ready $(SOURCES) $(MODULES)
	$(BIN)/pip install -q --no-build-isolation --no-deps -e . \
	    --config-settings=build-dir=build/python --config-settings=install.strip=false \
	    --config-settings=cmake.define.CTCKIT_CUDA=OFF
	touch $@

build: $(VENV)/installed

demo: build
	$(BIN)/python examples/demo.py

test: test-python test-c test-portable

COMMA := ,

# Ninja cannot join make's job server, and complains if it sees one.
BUILD := MAKEFLAGS= $(BIN)/cmake --build

# $(call configure,FOLDER,CMAKE OPTIONS) sets up build/FOLDER.
configure = $(BIN)/cmake -S . -B build/$(1) -G Ninja --log-level=WARNING -DCTCKIT_TESTS=ON \
    -DCTCKIT_CUDA=OFF $(2)

# A selection that matches no test is a failure.
CTEST := $(BIN)/ctest --output-on-failure --no-tests=error -j 2

# $(call pytest_on_all_cores,ENVIRONMENT). PyTorch's idle threads would spin on the others' cores.
pytest_on_all_cores = OMP_WAIT_POLICY=passive $(1)/bin/pytest -q -n logical --maxprocesses 4 \
    --dist worksteal

# $(call c_tests,FOLDER,CMAKE OPTIONS,CTEST OPTIONS) also builds there, and runs the C tests.
c_tests = $(call configure,$(1),$(2)) \
    && $(BUILD) build/$(1) \
    && $(CTEST) --test-dir build/$(1) $(3)

test-c: $(VENV)/ready
	$(call c_tests,c)

# The Python tests whose results depend on the instruction set.
KERNEL_TESTS := $(addprefix tests/python/test_,loss_*.py search.py prefix.py align.py align_pruning.py classify.py)

test-python: build
	$(call pytest_on_all_cores,$(VENV))

test-portable: build
	CTCKIT_ISA=portable $(call pytest_on_all_cores,$(VENV)) $(KERNEL_TESTS)

clean:
	rm -rf build $(VENV)

C_FILES := $(shell find include src cuda python/ext tests examples -path tests/release -prune -o \
    \( -name "*.[ch]" -o -name "*.cu" -o -name "*.cpp" \) -print)

$(VENV)/linters: $(VENV)/ready requirements-lint.txt
	$(INSTALL_PACKAGES) -r requirements-lint.txt
	touch $@

# After the other two, as pip must not run twice at once under `make -j`.
$(VENV)/tools: requirements-tools.txt | $(VENV)/linters $(VENV)/installed
	$(INSTALL_PACKAGES) -r $<
	touch $@

format: $(VENV)/linters
	$(BIN)/clang-format -i $(C_FILES)
	$(BIN)/ruff check -q --fix-only .
	$(BIN)/ruff format -q .

# The Debian packages that this needs are listed in .ci/run. Under `make -j 2`, the parts that use one
# core go first, so that none is left to run alone at the end.
check: check-packages check-fuzz check-old-jax check-tools check-kenlm check-install check-interface \
    check-frameworks check-cuda-python check-address check-cuda-host check-cuda-races check-nvcc \
    check-neon check-threads check-windows check-musl check-macos lint
# A processor that has AVX-512 runs that path in `make test` and `check-address`.
check: $(if $(shell grep -l avx512bw /proc/cpuinfo 2>/dev/null),,check-avx512)

PYTHON_INCLUDE = $(shell $(BIN)/python -c "import sysconfig; print(sysconfig.get_path('include'))")
# At its default depth, the analyser alone takes several minutes.
TIDY = xargs -P 2 -I {} clang-tidy --quiet {} -- -D_GNU_SOURCE -Iinclude -Isrc -Icuda -Itests/c \
    -Itests/cuda -isystem $(PYTHON_INCLUDE) -Wall -Wextra -Wno-psabi \
    -Xclang -analyzer-config -Xclang max-nodes=15000
# The other .cu files call CUDA's runtime, whose headers are too new for Debian's clang.
HOST_CXX := $(filter-out cuda/platform/% tests/cuda/device.cu,$(filter %.cu %.cpp,$(C_FILES)))
KERNELS := $(filter-out %/dispatch.c,$(wildcard src/kernels/*.c))
WIDE_KERNELS := $(wildcard src/kernels/wide/*.c)
WINDOWS := $(wildcard src/os/windows/*.c)
AVX2 := -mavx2 -mfma -mf16c

# A new field could hide in the padding at a struct's end, but not in that between fields.
no_padding_at_ends = found=$$(clang -target $(1) -ffreestanding -Wpadded -fsyntax-only \
    include/ctckit.h 2>&1) && ! echo "$$found" | grep 'padding size'

lint: $(VENV)/tools build/cross/ready
	$(BIN)/clang-format --dry-run -Werror $(C_FILES)
	$(BIN)/ruff format --check -q .
	$(BIN)/ruff check -q .
	$(BIN)/mypy
	$(BIN)/python tests/layers.py
	$(CC) -std=c99 -pedantic -Wall -Wextra -Wpadded -Werror -fsyntax-only include/ctckit.h
	$(call no_padding_at_ends,i386-linux-gnu)
	$(call no_padding_at_ends,armv7-linux-gnueabihf)
	$(CXX) -x c++ -std=c++11 -pedantic -Wall -Wextra -Werror -fsyntax-only -Iinclude examples/loss.c
	printf '%s\n' $(filter-out $(KERNELS) $(WIDE_KERNELS) $(WINDOWS),$(filter %.c,$(C_FILES))) | $(TIDY)
	printf '%s\n' $(WINDOWS) | $(TIDY) $(WINDOWS_HEADERS)
	printf '%s\n' $(KERNELS) | $(TIDY) -DISA=avx2 -DREAL_BITS=32 $(AVX2)
	printf '%s\n' $(KERNELS) $(WIDE_KERNELS) | $(TIDY) -DISA=portable -DREAL_BITS=64
	printf '%s\n' $(HOST_CXX) | $(TIDY) -x c++ -std=c++17

# Under a sanitizer gcc warns falsely of uninitialised values. `check-neon` keeps that warning.
STRICT := -Werror -Wno-maybe-uninitialized -fno-sanitize-recover=all
# Forced inlining makes a copy of each loop for each type. That is for speed alone, and doubles the
# time of compiling, so only the builds that are like a user's have it.
NO_COPIES := -Dalways_inline=unused
SANITIZED = -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='-O1 -g1 $(NO_COPIES) $(STRICT) -fsanitize=$(1)'
ADDRESS = $(call SANITIZED,address$(COMMA)undefined) -DCTCKIT_CUDA=HOST \
    -DCMAKE_CXX_FLAGS='-O2 -g1 $(STRICT) -fsanitize=address$(COMMA)undefined'

build-address: $(VENV)/ready
	$(call configure,address,$(ADDRESS))
	$(BUILD) build/address

check-address: build-address
	$(CTEST) --test-dir build/address -LE device

# The thread sanitizer cannot map its shadow under the address randomisation of recent kernels.
check-threads: $(VENV)/ready
	$(call c_tests,thread,$(call SANITIZED,thread) -DCTCKIT_RUNNER='setarch;-R',\
	    -R 'plans|interface|search|classify' -E portable)

check-avx512: $(VENV)/ready
	$(call c_tests,avx512,-DCTCKIT_EMULATE_AVX512=ON -DCMAKE_C_COMPILER=clang \
	    -DCMAKE_C_FLAGS='-Werror $(NO_COPIES)',-R 'avx512|kernels')

check-neon: $(VENV)/ready
	$(call c_tests,neon,--toolchain cmake/aarch64.cmake \
	    -DCMAKE_C_FLAGS='-Werror $(NO_COPIES)',-E portable)

# $(call conda_environment,PACKAGES) installs them in the target's folder.
conda_environment = micromamba create -y -q --no-pyc -p $(abspath $(@D)) -c conda-forge $(1)

# The peers are large, so they get an environment of their own, from conda-forge.
PEERS ?= build/peers
$(PEERS)/ready:
	$(call conda_environment,python=3.11 pip ml_dtypes 'pytorch=*=cpu*' torchaudio jax optax \
	    transformers pysoundfile matplotlib-base tqdm scikit-learn scipy pytest rapidfuzz)
	$(PEERS)/bin/pip install -q --no-deps pyctcdecode pygtrie flashlight-text fast-ctc-decode
	touch $@

# conda-forge builds torchaudio without forced_align, and PyPI's build needs PyPI's PyTorch.
ALIGNER ?= build/aligner
$(ALIGNER)/ready:
	$(PYTHON) -m venv $(ALIGNER)
	$(ALIGNER)/bin/pip install -q numpy torch==2.10.0 torchaudio==2.10.0
	touch $@

build/wheel: $(VENV)/installed
	rm -rf $@
	$(BIN)/pip wheel -q --no-build-isolation --no-deps -w $@ . \
	    --config-settings=build-dir=build/python --config-settings=cmake.define.CTCKIT_CUDA=OFF

$(PEERS)/installed $(ALIGNER)/installed: %/installed: %/ready build/wheel
	$*/bin/pip install -q --no-deps --force-reinstall build/wheel/*.whl
	touch $@

include $(wildcard make/*.mk)

# In turn, as each needs the machine to itself.
bench:
	for name in loss release options frameworks plans search prefix text replace vocabularies ngram \
	    binaries words streams find align gaps lines cues recordings compat_pyctcdecode \
	    compat_torchaudio classify growth; do \
	    $(MAKE) -s bench-$$name || exit; done

bench-align: $(ALIGNER)/installed
	$(ALIGNER)/bin/python bench/align.py

# The last commit of version 0.1.0, whose loss and aligner skip no states.
build/release/ready: $(VENV)/ready
	rm -rf $(@D) && mkdir -p $(@D)/source && git archive 8834167 | tar -x -C $(@D)/source
	$(BIN)/pip install -q --no-build-isolation --no-deps --target $(@D) $(@D)/source \
	    --config-settings=cmake.define.CTCKIT_CUDA=OFF
	touch $@

bench-release: build build/release/ready
	$(BIN)/python bench/release.py build/release

bench-%: $(PEERS)/installed
	$(PEERS)/bin/python bench/$*.py
