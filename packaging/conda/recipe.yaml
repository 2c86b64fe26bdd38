# The recipe for conda-forge. In a feedstock, `source` names a release's archive, and conda-forge's
# own pins take the place of variants.yaml.

context:
  version: 0.2.0

package:
  name: h5slab
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  skip: not linux or match(python, "<3.11")
  script:
    - export CMAKE_ARGS="$CMAKE_ARGS -DH5SLAB_CUDA=${{ "OFF" if cuda_compiler_version == "None" else "ON" }}"
    - ${{ PYTHON }} -m pip install . --no-build-isolation --no-deps --verbose

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake >=3.25
    - ninja
    - if: cuda_compiler_version != "None"
      then: ${{ compiler("cuda") }}
    - if: build_platform != target_platform
      then: [python, "cross-python_${{ target_platform }}", nanobind]
  host:
    - blosc
    - bzip2
    - c-blosc2
    - cli11
    - fmt
    - hdf5
    - libaec
    - libcurl
    - libdeflate
    - libhwy
    - liblzf
    - libpng
    - lz4-c
    - nanobind >=3.1,<4
    - nlohmann_json
    - pip
    - python
    - scikit-build-core >=0.11
    - zfp
    - zlib
    - zstd
    - if: cuda_compiler_version != "None"
      then: ["cuda-version ${{ cuda_compiler_version }}.*", cuda-cudart-static]
  run:
    - numpy >=1.26
    - python

tests:
  - python:
      imports: [h5slab]
      pip_check: true
  - script:
      - H5SLAB_BUILD=$(python -c 'import h5slab; print(h5slab.__path__[0])') pytest -q test/python/behaviour_test.py test/python/reductions
    files:
      source: [pyproject.toml, test/]
    requirements:
      run: [h5py, pytest] # hdf5plugin would hold c-blosc2 at an older version.

about:
  summary: Fast reads and safe writes of ordinary HDF5 files, with host or GPU memory
  license: BSD-3-Clause
  license_file: LICENSE
