# The manual as a site. `nox -s docs` builds it with Zensical.
site_name: nonsep
site_description: Ideal points from roll calls, with preferences that need not be separable
use_directory_urls: false

theme:
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

nav:
  - Start:
      - index.md
      - installing.md
      - tutorial.md
      - from-r.md
  - Votes:
      - data.md
      - your-data.md
  - Models:
      - fitting.md
      - model.md
      - spectrum.md
      - abstentions.md
      - dynamic.md
      - chambers.md
      - issues.md
      - nominate.md
      - exploring.md
  - Results:
      - questions.md
      - comparing.md
      - publishing.md
  - Reference:
      - commands.md
      - api.md
      - run-folder.md
  - Methods and evidence:
      - sampler.md
      - derivation.md
      - validation.md
      - replication.md
      - performance.md
      - architecture.md

markdown_extensions:
  - admonition
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_section_style: list
            docstring_options:
              # The types are in the signatures, and one entry may describe several arguments.
              warn_missing_types: false
              warn_unknown_params: false
              returns_multiple_items: false
            filters: ["!^_"]
            heading_level: 3
            members_order: source
            separate_signature: true
            show_root_heading: true
            show_source: false
