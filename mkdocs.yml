site_name: leaveout
site_description: Data, leave-out splits and models for the study of compositional generalization
site_dir: build/site
use_directory_urls: false # so that the site opens from a folder
strict: true
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer]

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source

nav:
  - index.md
  - install.md
  - tutorial.md
  - Jobs:
      - Your photos: photos.md
      - Your videos: video.md
      - Your table: sources/table.md
      - A published benchmark: sources/czsl.md
      - Several objects: binding.md
      - From runs to a paper: paper.md
      - Sharing a data set: export.md
      - Adding a model: adding-a-model.md
      - Adding a source: sources/adding.md
      - Many machines: scaling.md
  - Data:
      - sources/toy.md
      - sources/babyai.md
      - sources/thor.md
      - sources/blender.md
      - sources/epic.md
      - sources/actions.md
      - sources/images.md
      - tables.md
      - splits.md
      - format.md
  - Models:
      - ide.md
      - encoders.md
      - artnet.md
      - backbones.md
      - departures.md
      - training.md
  - Figures:
      - evaluation.md
      - comparing.md
      - report.md
      - results.md
      - benchmarks.md
  - Reference:
      - api.md
      - development.md
