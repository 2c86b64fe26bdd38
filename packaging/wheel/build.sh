#!/usr/bin/env bash
# Builds manylinux wheels that need nothing but glibc 2.28.
# Takes a folder to work in, the processor, and versions of Python. The wheels go to its dist/.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
top=$(realpath -m "$1")
processor=$2
# shellcheck source=packaging/wheel/toolchain.sh
source "$here/toolchain.sh"
# shellcheck source=packaging/wheel/libraries.sh
source "$here/libraries.sh"
# shellcheck source=packaging/wheel/libhdf5.sh
source "$here/libhdf5.sh"

# Takes a version of Python. The one that runs is the host's, and the headers are the target's.
install_python() {
  conda_install "$top/python-$1" "python=$1" pip
  "$top/python-$1/bin/python" -m pip install --quiet --root-user-action=ignore \
    --requirement "$here/requirements.txt"
  keep_license nanobind "$top/python-$1/lib/python$1"/site-packages/nanobind-*/licenses/*
  conda_install "$work/python-$1" --platform "$conda_platform" "python=$1" --no-deps
}

# Takes a version of Python. They share a build folder, so only the bindings are compiled for each.
build_wheel() {
  local tools=$top/python-$1 options
  options=("${h5slab_options[@]}" -DPython_INCLUDE_DIR="$work/python-$1/include/python$1"
    -Dnanobind_DIR="$("$tools/bin/python" -m nanobind --cmake_dir)")
  rm -rf "$work/untagged"
  _PYTHON_HOST_PLATFORM=linux-$processor \
    SETUPTOOLS_EXT_SUFFIX=.cpython-${1/./}-$processor-linux-gnu.so \
    "$tools/bin/python" -m build --wheel --no-isolation --skip-dependency-check \
    "${options[@]/#/--config-setting=cmake.args=}" --config-setting="build-dir=$work/h5slab" \
    --outdir "$work/untagged" "$root"
  # It finds nothing to add, and tags the wheel with the oldest glibc that has all that it needs.
  "$tools/bin/python" -m auditwheel repair --wheel-dir "$top/dist" "$work"/untagged/*.whl
}

once install_compilers
once install_cuda
build_libraries
once prepare_libhdf5
for version in "${@:3}"; do
  once install_python "$version"
  build_wheel "$version"
done
