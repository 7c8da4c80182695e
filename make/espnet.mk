# ESPnet's searches need only PyTorch, so it goes into a folder of its own, without its requirements.
ESPNET := build/espnet

$(ESPNET)/ready: $(VENV)/ready
	$(INSTALL_PACKAGES) --no-deps --only-binary :all: --python-version 3.11 --upgrade \
	    --target $(@D) espnet==202511
	touch $@

bench-prefix: $(PEERS)/installed $(ESPNET)/ready
	THP_MEM_ALLOC_ENABLE=1 PYTHONPATH=$(ESPNET) $(PEERS)/bin/python bench/prefix.py
