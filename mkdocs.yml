# `make docs` builds the manual's site in build/site, and fails on any broken link or anchor.

site_name: hugrun
site_description: Load, validate and run HUGR programs, GPU calls included
site_dir: build/site
use_directory_urls: false

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# This adds the files of the repository that pages link to. Paths below are from the repository's root.
hooks:
  - scripts/site_hooks.py

theme:
  name: material
  # The reader's own fonts are used, so that a page fetches nothing from another host.
  font: false
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
    - search.highlight
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

extra_css:
  - site.css

plugins:
  - search

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # Headings get the anchors that git hosts give them.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

nav:
  - Start here:
      - Overview: docs/index.md
      - docs/installing.md
      - docs/start.md
  - Run programs:
      - From the command line: docs/running.md
      - From Python: docs/python.md
      - docs/simulation.md
      - docs/t-gates.md
      - docs/wide-programs.md
      - docs/algorithms.md
      - docs/hardware-noise.md
  - Explain results:
      - docs/debugging.md
      - docs/tracing.md
      - docs/counting.md
      - docs/estimating.md
  - Call a GPU:
      - docs/gpu-modules.md
      - docs/gpu-source.md
      - docs/gpu-manifest.md
      - docs/cuda.md
  - Correct errors:
      - docs/decoding.md
      - docs/thresholds.md
      - docs/sweeps.md
  - Work with HUGR files:
      - docs/validation.md
      - docs/inspecting.md
      - docs/formats.md
      - docs/building-graphs.md
      - docs/extending.md
  - Reference:
      - docs/reference/command.md
      - docs/reference/python.md
      - docs/reference/options.md
      - docs/reference/ops.md
      - docs/limits.md
  - The project:
      - docs/performance.md
      - docs/compatibility.md
      - CHANGELOG.md
      - docs/architecture.md
      - docs/contributing.md
