site_name: ra-capnet
site_dir: build/site
use_directory_urls: false

theme:
  name: readthedocs
  highlightjs: false # It would be loaded from another site.
  navigation_depth: 2
extra_css: [site.css]

nav:
  - index.md
  - install.md
  - Your own data: [walkthrough.md, labelling.md, extraction.md, entities.md, data.md, training.md]
  - Without known facts: [bootstrapping.md]
  - The model: [model.md, experiments.md, benchmarks.md]
  - In production: [operations.md, pipeline.md, gates.md, orchestrators.md, serving.md]
  - Reference: [commands.md, python.md, configuration.md, limits.md]
  - contributing.md

markdown_extensions: [pymdownx.superfences]

hooks: [scripts/command_reference.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_section_style: list
            heading_level: 3
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            filters: ["!^_", "!^(build|call|compute_mask|compute_output_shape|get_config)$"]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
