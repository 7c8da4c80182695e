# The fuzzers. Debian's libclang-rt-dev has libFuzzer.
# For a long run: make check-fuzz FUZZ=-max_total_time=600
.PHONY: check-fuzz

FUZZ ?= -runs=5000
FUZZ_FLAGS := -std=gnu11 -D_GNU_SOURCE -ffp-contract=off -Iinclude -Isrc -Itests/c -O1 -g1 \
    -fno-sanitize-recover=all -fsanitize=address,undefined
fuzz_objects = $(patsubst %.c,build/fuzz/%.o,$(1))

build/fuzz/src/%.o: COVERAGE := -fsanitize=fuzzer-no-link
build/fuzz/%.o: %.c
	@mkdir -p $(@D)
	@$(CMAKE_C_COMPILER_LAUNCHER) clang $(FUZZ_FLAGS) $(COVERAGE) -MMD -MP -c $< -o $@

-include $(shell find build/fuzz -name "*.d" 2>/dev/null)

# The kernels take minutes to instrument, so they come from `build-address`. They are
# checked like the rest, but their branches do not guide the search.
FUZZ_LIBRARY := $(call fuzz_objects,$(filter-out src/kernels/% src/os/windows/%,\
    $(shell find src -mindepth 2 -name "*.c")))
FUZZERS := build/fuzz/arpa build/fuzz/kenlm build/fuzz/operators
build/fuzz/arpa build/fuzz/kenlm: build/fuzz/%: build/fuzz/tests/fuzz/%.o
build/fuzz/operators: $(call fuzz_objects,$(filter-out %/arpa.c %/kenlm.c,\
    $(wildcard tests/fuzz/*.c)) tests/c/check.c)
$(FUZZERS): $(FUZZ_LIBRARY) build/address/libctckit.a
	@clang $(FUZZ_FLAGS) -fsanitize=fuzzer $(filter %.o,$^) $(filter %.a,$^) -lm -o $@

# Clang 14's sanitizers cannot map their shadow under the address randomisation of recent kernels.
run_fuzzer = setarch -R build/fuzz/$(1) -seed=1 -timeout=60 -verbosity=0 -print_funcs=0 \
    -artifact_prefix=build/fuzz/ $(FUZZ)

check-fuzz: build-address
	$(MAKE) -s -j 2 $(FUZZERS)
	rm -rf build/fuzz/found && mkdir -p build/fuzz/found/arpa build/fuzz/found/kenlm
	$(call run_fuzzer,arpa) -max_len=4096 -malloc_limit_mb=16 -dict=tests/fuzz/arpa.dict \
	    build/fuzz/found/arpa tests/fuzz/seeds
	$(call run_fuzzer,kenlm) -max_len=8192 -malloc_limit_mb=16 build/fuzz/found/kenlm tests/kenlm
	$(call run_fuzzer,operators) -max_len=512 -len_control=0
