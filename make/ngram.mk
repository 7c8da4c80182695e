# N-gram models: the comparison with KenLM, and what the text benchmarks need.
.PHONY: check-kenlm check-pyctcdecode
check: check-kenlm check-pyctcdecode

# Neither Debian nor conda-forge has KenLM's programs, so they come from its source on PyPI. As one
# unit, which only float_to_string.cc cannot join, it compiles in seconds.
KENLM := build/kenlm
KENLM_CXX = $(CMAKE_CXX_COMPILER_LAUNCHER) $(CXX) -w -DNDEBUG $(KENLM_OPTIONS) -I$(KENLM)/source
$(KENLM)/all.cc: | $(VENV)/ready
	$(BIN)/pip download -q --no-deps --no-binary kenlm -d $(@D) kenlm==0.3.0
	mkdir -p $(@D)/source && tar -xf $(@D)/kenlm-0.3.0.tar.gz -C $(@D)/source --strip-components=1
	cd $(@D)/source && ls lm/*.cc util/*.cc util/double-conversion/*.cc \
	    | grep -v '_test\|_main\|float_to_string' | sed 's/.*/#include "&"/' >../all.cc

# For timing, KenLM has the options of its own builds. For tests, it is not optimised.
$(KENLM)/fast%: KENLM_OPTIONS := -O3 -DKENLM_MAX_ORDER=6
PLAIN_KENLM := -DKENLM_MAX_ORDER=16 -fPIC
$(KENLM)/plain%: KENLM_OPTIONS := $(PLAIN_KENLM)
link_kenlm = $(KENLM_CXX) $(1) $^ $(KENLM)/source/util/float_to_string.cc -o $@

$(KENLM)/plain.o $(KENLM)/fast.o: $(KENLM)/all.cc
	$(KENLM_CXX) -c $< -o $@

$(KENLM)/%_build_binary: $(KENLM)/%.o
	$(call link_kenlm,$(KENLM)/source/lm/build_binary_main.cc)

# The scores to compare with are from flashlight-text's wheel, which holds KenLM's library.
check-kenlm: build $(VENV)/tools $(KENLM)/plain_build_binary
	$(BIN)/pytest -q tests/python/kenlm_scores.py

# The real pyctcdecode lies apart, so that other tests run without it. pip would take minutes to
# optimise the kenlm that it needs.
PYCTCDECODE := build/pyctcdecode
$(PYCTCDECODE)/ready: KENLM_OPTIONS := $(PLAIN_KENLM)
$(PYCTCDECODE)/ready: $(KENLM)/plain.o
	$(INSTALL_PACKAGES) --no-deps --upgrade --target $(@D) pyctcdecode==0.5.0 pygtrie
	$(KENLM_CXX) -shared -I$(PYTHON_INCLUDE) $< -o $(@D)/kenlm.so \
	    $(addprefix $(KENLM)/source/,python/kenlm.cpp python/score_sentence.cc util/float_to_string.cc)
	touch $@

check-pyctcdecode: build $(PYCTCDECODE)/ready
	PYTHONPATH=$(PYCTCDECODE) $(BIN)/pytest -q tests/python/pyctcdecode_peer.py

CTCKIT_LIBRARY := build/python/libctckit.a
build/python/libctckit.a: $(VENV)/installed
$(KENLM)/fast_queries: bench/queries.cpp $(KENLM)/fast.o $(CTCKIT_LIBRARY)
	$(call link_kenlm,-Iinclude -Isrc)

bench-binaries: $(KENLM)/fast_build_binary $(KENLM)/fast_queries

# The first run also needs Debian's irstlm, and fetches wav2vec2 from Hugging Face.
$(PEERS)/kenlm: $(PEERS)/ready
	$(PEERS)/bin/pip install -q kenlm
	touch $@

bench-ngram bench-text bench-words bench-compat_pyctcdecode: $(PEERS)/kenlm
