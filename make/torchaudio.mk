# Comparisons with PyPI's torchaudio, which has the aligner and takes several gigabytes.
.PHONY: check-aligner bench-compat_torchaudio

$(ALIGNER)/tools: $(ALIGNER)/ready
	$(ALIGNER)/bin/pip install -q flashlight-text ml_dtypes pytest tqdm
	touch $@

$(ALIGNER)/installed: | $(ALIGNER)/tools

check-aligner: $(ALIGNER)/installed
	$(ALIGNER)/bin/pytest -q tests/aligner

bench-compat_torchaudio: $(ALIGNER)/installed
	$(ALIGNER)/bin/python bench/compat_torchaudio.py
