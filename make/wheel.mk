# A wheel for Linux on x86-64 with glibc 2.28 or later, in dist/. With nvcc it has the CUDA back end.
.PHONY: wheel check-wheel

MANYLINUX := build/manylinux
MANYLINUX_TOOLS := $(abspath $(MANYLINUX))/bin
OLD_GLIBC := $(abspath $(MANYLINUX))/x86_64-conda-linux-gnu/sysroot/lib64
WHEEL_TAG := manylinux_2_28_x86_64

# With its file of specs, this gcc would write its own folder into the wheel as a search path.
$(MANYLINUX)/ready:
	$(call conda_environment,gxx_impl_linux-64=14 sysroot_linux-64=2.28 auditwheel patchelf)
	rm $(@D)/lib/gcc/*/*/specs
	touch $@

wheel: $(VENV)/ready $(MANYLINUX)/ready
	rm -rf build/untagged dist/*-$(WHEEL_TAG).whl
	CC=$(MANYLINUX_TOOLS)/x86_64-conda-linux-gnu-gcc \
	CUDAHOSTCXX=$(MANYLINUX_TOOLS)/x86_64-conda-linux-gnu-g++ \
	    $(BIN)/pip wheel -q --no-build-isolation --no-deps -w build/untagged . \
	    --config-settings=build-dir=build/manylinux-objects
	PATH=$(MANYLINUX_TOOLS):$$PATH auditwheel repair --plat $(WHEEL_TAG) --only-plat -w dist \
	    build/untagged/*.whl

# It compiles everything once more, so it is not a part of `make check`.
check-wheel: wheel build/python-3.11/ready build/python-3.15/ready
	! readelf -d build/manylinux-objects/*.so | grep -E 'RPATH|RUNPATH'
	sh tests/release/install_wheel.sh dist/*-$(WHEEL_TAG).whl \
	    $(OLD_GLIBC)/ld-linux-x86-64.so.2 --library-path $(OLD_GLIBC):$(abspath $(MANYLINUX))/lib
