site_name: ctckit
site_description: The CTC loss, beam search and forced alignment
site_dir: build/site
use_directory_urls: false # so that the pages also open as files
exclude_docs: |
  site/*.py
  __pycache__/

nav:
  - Overview: index.md
  - Install: install.md
  - Train:
      - frameworks.md
      - loss.md
      - plans.md
      - classification.md
      - gpu.md
  - Transcribe:
      - transcribing.md
      - vocabularies.md
      - text.md
      - language-models.md
      - tuning.md
      - streams.md
      - keywords.md
      - decoding.md
  - Subtitles and corpora:
      - subtitles.md
      - alignment.md
      - recordings.md
      - corpora.md
  - switching.md
  - Embed in C:
      - embedding.md
      - c.md
      - The header: include/ctckit.h.md
  - Reference:
      - command-line.md
      - python/losses.md
      - python/searches.md
      - python/text.md
      - python/alignment.md
      - python/frameworks.md
      - python/audio.md
      - python/compat.md
      - glossary.md
  - Background:
      - performance.md
      - numerics.md
      - algorithms.md
      - architecture.md
      - CONTRIBUTING.md
not_in_nav: |
  /examples/
  /LICENSE.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # no web fonts
  features: [content.code.copy, navigation.footer, search.highlight, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
extra:
  generator: false
extra_css: [site/style.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

hooks:
  - docs/site/repository.py
  - docs/site/completeness.py

plugins:
  - search:
      # Also at dots and brackets, so that a name is found inside code.
      separator: '[\s\-.,;:=*()\[\]"]+'
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            allow_inspection: false
            extensions: [docs/site/docstrings.py]
            docstring_style: google
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
            docstring_section_style: list
            filters: ["!^_", "^__(call|contains)__$"]
            heading_level: 3
            inherited_members: true
            line_length: 80
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_if_no_docstring: false
            show_labels: false
            show_overloads: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            signature_crossrefs: true
