# Alignment with gaps, beside ctc-segmentation and version 0.1.0.
.PHONY: bench-gaps

bench-gaps: $(PEERS)/installed build/release/ready
	$(PEERS)/bin/pip install -q --no-deps ctc-segmentation
	$(PEERS)/bin/python bench/gaps.py build/release
