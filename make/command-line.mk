.PHONY: check-tools test-speech readme-plots

# The output formats under others' parsers, one of which is in Debian's sctk, and corpora on Dask.
check-tools: build $(VENV)/tools
	$(BIN)/pytest -q tests/tools

# This downloads a speech model, and keeps its scores in build/speech.
test-speech: $(PEERS)/installed $(PEERS)/av
	$(PEERS)/bin/python -m pytest -q tests/speech

bench-recordings: $(PEERS)/av

$(PEERS)/av: $(PEERS)/ready
	$(PEERS)/bin/pip install -q av
	touch $@

readme-plots: build
	$(BIN)/python bench/chart.py
	$(BIN)/ctckit align examples/data/utterance.npy --vocab examples/data/vocab.json \
	    --text-file examples/data/utterance.txt --format srt --plot docs/alignment.png
