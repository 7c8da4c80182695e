# The manual as a site, in build/site.
.PHONY: docs
check: docs

# The reference is read from the source, so nothing is compiled. In an environment of its own, this
# pip can run beside the others under `make -j`.
MKDOCS := build/mkdocs
$(MKDOCS)/ready: requirements-docs.txt requirements-lint.txt
	$(PYTHON) -m venv $(MKDOCS)
	$(MKDOCS)/bin/pip install -q --no-compile -r $<
	touch $@

docs: $(MKDOCS)/ready
	NO_MKDOCS_2_WARNING=1 $(MKDOCS)/bin/mkdocs build --strict
