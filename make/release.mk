# What a release promises: it installs, and its interface only grows.
.PHONY: check-install check-packages check-workflow check-interface record-interface abi

check-install: $(VENV)/ready build/cross/ready
	$(call configure,install,-DCTCKIT_TESTS=OFF)
	$(BUILD) build/install
	$(CHECK_EXPORTS) build/install/libctckit.so
	sh tests/release/install_c.sh build/install
	sh tests/release/subproject.sh build/subproject

# After the same CUDA objects have been built once, for the sake of a compiler cache.
check-packages: $(VENV)/tools build-nvcc build/python-3.11/ready build/python-3.15/ready
	CUDAFLAGS='$(NVCC_STRICT)' sh tests/release/install_python.sh

# The oldest and the newest Python that pyproject.toml claims.
build/python-%/ready:
	$(call conda_environment,python=$*) && touch $@

check: check-workflow
check-workflow: $(VENV)/tools build/actionlint/ready
	PATH=$(abspath build/actionlint/bin):$$PATH sh tests/release/workflow.sh

environments: build/python-3.11/ready build/python-3.15/ready build/actionlint/ready

build/actionlint/ready:
	$(call conda_environment,actionlint) && touch $@

ABI := tests/release/libctckit.abi

abi: $(VENV)/ready
	$(call configure,abi,-DCMAKE_BUILD_TYPE=None \
	    -DCMAKE_C_FLAGS='-g $(NO_COPIES) -ffile-prefix-map=$(CURDIR)=.')
	$(BUILD) build/abi --target ctckit
	abidw --headers-dir include --drop-private-types --drop-undefined-syms --short-locs \
	    --no-show-locs --no-corpus-path --no-comp-dir-path --no-elf-needed \
	    --out-file build/abi/libctckit.abi build/abi/libctckit.so

# Functions may be added, and structs that carry their size may grow at the end.
KEEPS_ABI := abidiff --no-added-syms --suppressions tests/release/growth.suppressions $(ABI) \
    build/abi/libctckit.abi

check-interface: abi build/frameworks/installed
	$(KEEPS_ABI)
	build/frameworks/bin/python tests/release/interface.py

record-interface: abi build/frameworks/installed
	$(KEEPS_ABI)
	cp build/abi/libctckit.abi $(ABI)
	build/frameworks/bin/python tests/release/interface.py --record
