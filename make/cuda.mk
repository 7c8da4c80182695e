# The CUDA back end. `make check` proves what it can without a GPU.
.PHONY: build-nvcc check-nvcc check-cuda-host cuda-host check-cuda-python gpu test-gpu \
    test-gpu-c test-gpu-python test-gpu-sanitizer bench-gpu

NVCC_STRICT := -Werror=all-warnings -Xcompiler=-Werror \
    -Xptxas=-warn-spills,-warn-lmem-usage,-Werror

# Each chip takes as long again to compile, so this has the oldest and the newest of the three.
build-nvcc: $(VENV)/ready
	CUDAFLAGS='$(NVCC_STRICT)' \
	    $(call configure,nvcc,-DCTCKIT_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES='75-real;90')
	$(BUILD) build/nvcc --target test_loader device_accuracy

check-nvcc: build-nvcc
	CTCKIT_CUDA_LIBRARY=$(abspath build/nvcc/libctckit_cuda.so) \
	    $(CTEST) --test-dir build/nvcc -R loader

check-cuda-host: build-address
	$(CTEST) --test-dir build/address -L device

cuda-host: $(VENV)/ready
	$(call configure,cuda-host,-DCTCKIT_CUDA=HOST)
	$(BUILD) build/cuda-host --target ctckit_cuda

DEVICE_TESTS := -p on_device -o pythonpath='tests/cuda tests/python' \
    $(addprefix tests/python/test_,loss_*.py classify.py search.py) tests/cuda

check-cuda-python: cuda-host build/frameworks/installed
	CTCKIT_TESTS_ON_FIBRES=1 CTCKIT_CUDA_LIBRARY=$(abspath build/cuda-host/libctckit_cuda.so) \
	    $(call pytest_on_all_cores,build/frameworks) $(DEVICE_TESTS) \
	    -m 'not cpu_only and not large'

# The rest needs a GPU, nvcc, CMake 3.26 and a $(PYTHON) that has PyTorch, and installs nothing.
# The tests also need JAX, pytest, Hypothesis and ml_dtypes there.
GPU_OPTIONS ?= -DCTCKIT_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES=native
GPU_PYTHON := PYTHONPATH=$(abspath build/gpu/site) timeout 330 $(PYTHON)
SANITIZER ?= compute-sanitizer --error-exitcode 1 --report-api-errors no --tool

gpu:
	cmake -S . -B build/gpu -DCTCKIT_TESTS=ON -DCTCKIT_PYTHON=ON $(GPU_OPTIONS) \
	    -DPython_EXECUTABLE="$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	cmake --build build/gpu -j $$(nproc)
	cmake --install build/gpu --component python --prefix build/gpu/site
	cp -r python/ctckit build/gpu/site

# Each part has a time limit, and runs even if another fails.
test-gpu: gpu
	$(MAKE) -k -j 3 -O PYTHON=$(PYTHON) test-gpu-c test-gpu-python test-gpu-sanitizer

test-gpu-c:
	ctest --test-dir build/gpu --output-on-failure --no-tests=error -j 4 -L device

# Without a JAX for CUDA its tests skip, so that the others still run. The second command then fails.
test-gpu-python:
	XLA_PYTHON_CLIENT_PREALLOCATE=false $(GPU_PYTHON) -m pytest -q $(DEVICE_TESTS) -m 'not cpu_only'
	XLA_PYTHON_CLIENT_PREALLOCATE=false $(GPU_PYTHON) -c 'import jax; jax.devices("gpu")'

test-gpu-sanitizer:
	for tool in memcheck racecheck synccheck; do for test in $(wildcard tests/cuda/test_*.c); do \
	    echo $$tool build/gpu/$${test%.c}; done; done \
	    | CTCKIT_CUDA_LIBRARY=$(abspath build/gpu/libctckit_cuda.so) \
	    xargs -L 1 -P 9 timeout 330 $(SANITIZER)

bench-gpu: gpu
	$(GPU_PYTHON) bench/gpu.py
