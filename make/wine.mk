# The tests for Windows, under Debian's wine and wine64. They are too slow for `make check`.
.PHONY: check-wine check-windows-python

# Under address randomisation, wine's heap sometimes lies where Windows' own pages must. The server
# stays for 10 seconds, as a test that starts while it shuts down fails.
check-wine: export WINEPREFIX := $(abspath build/wine-prefix)
check-wine: export WINEDEBUG := -all,err+virtual,err+module
check-wine: export LC_ALL := C.UTF-8
check-wine: $(VENV)/ready $(CROSS)/ready
	$(call configure,wine,$(call zig_for,x86_64-windows-gnu,-O2 $(NO_COPIES)) \
	    -DCTCKIT_RUNNER='setarch;-R;wine')
	$(BUILD) build/wine
	mkdir -p $(WINEPREFIX) && wineserver --wait && wineserver -p10 && setarch -R wineboot --init
	$(CTEST) --test-dir build/wine

# Later versions of Python call functions that wine 8 lacks. So does NumPy 2, without Microsoft's
# C runtime, which comes with this Python. Under wine it starts only if its output is not a file,
# hence `cat`. Each command first lets the last one's server end.
WINDOWS_PYTHON := $(abspath build/windows-python)
WINE_PYTHON := WINEPREFIX=$(WINDOWS_PYTHON)/wine WINEDEBUG=-all WINEDLLOVERRIDES=ucrtbase=n,b \
    LC_ALL=C.UTF-8 bash -o pipefail -c 'wineserver --wait; setarch -R wine "$$0" "$$@" 2>&1 | cat' \
    $(WINDOWS_PYTHON)/python.exe

$(WINDOWS_PYTHON)/ready: $(VENV)/ready
	$(call conda_environment,--platform win-64 python=3.11)
	$(BIN)/pip install -q --no-compile --target $(@D)/Lib/site-packages --platform win_amd64 \
	    --python-version 3.11 --only-binary :all: -r requirements-dev.txt colorama pip
	touch $@

# On Windows pip runs zig itself, but zig cannot run under wine 8, so it compiles from outside.
check-windows-python: $(WINDOWS_PYTHON)/ready $(CROSS)/ready
	rm -rf build/windows-wheel
	CMAKE_ARGS="--toolchain=cmake/zig.cmake -DZIG_TARGET=x86_64-windows-gnu \
	    -DZIG_PYTHON=$(abspath $(CROSS))/bin/python -DCMAKE_C_COMPILER_LAUNCHER= \
	    -DPython_INCLUDE_DIR=$(WINDOWS_PYTHON)/include \
	    -DPython_SABI_LIBRARY=$(WINDOWS_PYTHON)/libs/python3.lib" \
	    $(BIN)/pip wheel -q --no-build-isolation --no-deps -w build/windows-wheel . \
	    --config-settings=build-dir=build/windows-objects \
	    --config-settings=wheel.tags=cp311-abi3-win_amd64
	$(WINE_PYTHON) -m pip install -q --no-index --no-deps --force-reinstall --no-warn-script-location \
	    build/windows-wheel/*.whl
	$(WINE_PYTHON) examples/demo.py
	$(WINE_PYTHON) -m pytest -q -n 2 --dist worksteal --ignore tests/python/test_docs.py
