# The web site that `./dev docs` builds. It is made from the sources alone, with nothing compiled.
site_name: h5slab
docs_dir: pages # The hooks add the manual's pages and the reference of C.
use_directory_urls: false # The pages then work without a web server.
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /sources/
hooks: [manual_pages.py, c_reference.py, completeness.py]

nav:
  - Overview: README.md
  - docs/tutorial.md
  - release_docs/INSTALL.md
  - Guides:
      - docs/python.md
      - docs/fortran.md
      - docs/xarray.md
      - docs/command.md
      - docs/reading.md
      - docs/writing.md
      - docs/live.md
      - docs/remote.md
      - docs/memory.md
      - docs/gpu.md
      - docs/reductions.md
      - docs/queries.md
      - docs/existing-programs.md
      - docs/tuning.md
      - docs/performance.md
  - Reference:
      - Python: reference/python.md
      - C and C++: reference/c.md
  - Upgrading:
      - release_docs/RELEASE.md
      - CHANGELOG.md
  - Working on h5slab:
      - CONTRIBUTING.md
      - docs/architecture.md
      - docs/testing.md
      - docs/commit-log.md
      - docs/live-protocol.md

theme:
  name: readthedocs
  highlightjs: false # It would be fetched from the internet, so Pygments colours the code.
extra_css: [style.css]

markdown_extensions:
  - attr_list
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../../python]
          options:
            allow_inspection: false
            docstring_section_style: list
            extensions: [lazy_properties.py]
            filters: ["!^_[^_]", "!^__(init|all|version)__$"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
