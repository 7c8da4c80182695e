# The CUDA back end. `make check` proves what it can without a GPU.
.PHONY: build-nvcc check-nvcc check-cuda-host check-cuda-races cuda-host check-cuda-python gpu \
    gpu-smoke test-gpu test-gpu-c test-gpu-python test-gpu-sanitizer bench-gpu

NVCC_STRICT := -Werror=all-warnings -Xcompiler=-Werror \
    -Xptxas=-warn-spills,-warn-lmem-usage,-Werror

# With an installation's options, so that a compiler cache serves check-packages too.
build-nvcc: $(VENV)/ready
	CUDAFLAGS='$(NVCC_STRICT)' $(call configure,nvcc,-DCTCKIT_CUDA=ON)
	$(BUILD) build/nvcc --target test_loader smoke

check-nvcc: build-nvcc
	CTCKIT_CUDA_LIBRARY=$(abspath build/nvcc/libctckit_cuda.so) \
	    $(CTEST) --test-dir build/nvcc -R loader

check-cuda-host: build-address
	$(CTEST) --test-dir build/address -L device

# The two tests that are left out would more than double the time.
check-cuda-races: $(VENV)/ready
	$(call c_tests,races,-DCTCKIT_CUDA=HOST -DCTCKIT_FIND_RACES=ON,-L device -E 'accuracy|classify')

cuda-host: $(VENV)/ready
	$(call configure,cuda-host,-DCTCKIT_CUDA=HOST)
	$(BUILD) build/cuda-host --target ctckit_cuda

DEVICE_TESTS := -p on_device -o pythonpath='tests/cuda tests/python' \
    $(addprefix tests/python/test_,loss_*.py classify.py search.py) tests/cuda

check-cuda-python: cuda-host build/frameworks/installed
	CTCKIT_TESTS_ON_FIBRES=1 CTCKIT_CUDA_LIBRARY=$(abspath build/cuda-host/libctckit_cuda.so) \
	    $(call pytest_on_all_cores,build/frameworks) $(DEVICE_TESTS) \
	    -m 'not cpu_only and not large'

# The rest needs a GPU, nvcc and CMake 3.26, and installs nothing. All but gpu-smoke also need a
# $(PYTHON) that has PyTorch, and the tests JAX, pytest, Hypothesis and ml_dtypes there.
GPU_OPTIONS ?= -DCTCKIT_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=native

# All steps of one `make` share a deadline. There they get SIGINT, on which pytest prints its
# failures, and 10 seconds to end. A build that was cut off goes on with the next `make`.
GPU_SECONDS ?= 460
export GPU_DEADLINE := $(or $(GPU_DEADLINE),$(shell expr $$(date +%s) + $(GPU_SECONDS)))
IN_TIME = timeout -v -s INT -k 10 $$(left=$$(($(GPU_DEADLINE) - $$(date +%s))); \
    echo $$((left > 0 ? left : 1)))

GPU_LIBRARY := CTCKIT_CUDA_LIBRARY=$(abspath build/gpu/libctckit_cuda.so)
GPU_PYTHON = CTCKIT_CUDA=require XLA_PYTHON_CLIENT_PREALLOCATE=false \
    PYTHONPATH=$(abspath build/gpu/site) $(IN_TIME) $(PYTHON)
CONFIGURE_GPU = $(IN_TIME) cmake -S . -B build/gpu -DCTCKIT_TESTS=ON $(GPU_OPTIONS)
BUILD_GPU = MAKEFLAGS= $(IN_TIME) cmake --build build/gpu -j $$(nproc)

gpu-smoke:
	$(CONFIGURE_GPU) -DCTCKIT_PYTHON=OFF
	$(BUILD_GPU) --target smoke
	$(GPU_LIBRARY) $(IN_TIME) build/gpu/tests/cuda/smoke

gpu:
	$(CONFIGURE_GPU) -DCTCKIT_PYTHON=ON \
	    -DPython_EXECUTABLE="$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	$(BUILD_GPU)
	cmake --install build/gpu --component python --prefix build/gpu/site
	cp -r python/ctckit build/gpu/site

# Each part runs even if another fails.
test-gpu: gpu
	$(MAKE) -k -j 3 -O PYTHON=$(PYTHON) test-gpu-c test-gpu-python test-gpu-sanitizer

test-gpu-c:
	$(IN_TIME) ctest --test-dir build/gpu --output-on-failure --no-tests=error -j 4 -L device

# Without a JAX for CUDA its tests skip, so that the others still run. The second command then fails.
# SIGINT cannot reach a test that waits for a kernel, so one that takes a minute shows where it is.
test-gpu-python:
	$(GPU_PYTHON) -m pytest -q $(DEVICE_TESTS) -m 'not cpu_only' -o faulthandler_timeout=60
	$(GPU_PYTHON) -c 'import jax; jax.devices("gpu")'

test-gpu-sanitizer:
	$(GPU_LIBRARY) $(IN_TIME) sh tests/cuda/sanitize.sh build/gpu/tests/cuda \
	    $(basename $(notdir $(wildcard tests/cuda/test_*.c)))

bench-gpu: gpu
	$(GPU_PYTHON) -u bench/gpu.py
