# Other systems than Linux with glibc. Debian has musl's compiler.
.PHONY: check-windows check-macos check-musl

# Apart from .venv, so that it installs beside the rest. zig compiles each system's runtime on first
# use, which takes as long as our own code.
CROSS := build/cross
$(CROSS)/ready: requirements-cross.txt
	$(PYTHON) -m venv $(CROSS)
	$(CROSS)/bin/pip install -q --no-compile -r $<
	touch $@

environments: $(CROSS)/ready

# $(call zig_for,TARGET,COMPILER OPTIONS)
zig_for = --toolchain cmake/zig.cmake -DZIG_TARGET=$(1) -DZIG_PYTHON=$(abspath $(CROSS))/bin/python \
    -DCMAKE_C_COMPILER_LAUNCHER= -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE='-Werror $(2)'
WINDOWS_HEADERS = -target x86_64-w64-mingw32 \
    -isystem $(wildcard $(CROSS)/lib/*/site-packages/ziglang/lib/libc/include/any-windows-any)
CHECK_EXPORTS := $(CROSS)/bin/python tests/release/exports.py

# These two only build and link.
check-windows: $(VENV)/ready $(CROSS)/ready
	$(call configure,windows,$(call zig_for,x86_64-windows-gnu,-O0 $(NO_COPIES)))
	$(BUILD) build/windows
	$(CHECK_EXPORTS) build/windows/libctckit.dll

check-macos: $(VENV)/ready $(CROSS)/ready
	$(call configure,macos,$(call zig_for,aarch64-macos,-O0 $(NO_COPIES)))
	$(BUILD) build/macos
	$(CHECK_EXPORTS) build/macos/libctckit.dylib

check-musl: $(VENV)/ready $(CROSS)/ready
	$(call c_tests,musl,-DCMAKE_C_COMPILER=musl-gcc -DCMAKE_BUILD_TYPE=None \
	    -DCMAKE_C_FLAGS='-O1 -Werror $(NO_COPIES)',-E portable)
	$(CHECK_EXPORTS) build/musl/libctckit.so
