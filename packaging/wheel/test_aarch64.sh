#!/usr/bin/env bash
# Tests the build for aarch64 under qemu: the C++ tests, and Python's on the installed wheel.
# Takes the folder that build.sh has worked in, a version of Python, and CTest's arguments.
set -euo pipefail

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top=$(realpath "$1")
version=$2
processor=aarch64
# shellcheck source=packaging/wheel/toolchain.sh
source "$here/toolchain.sh"
# shellcheck source=packaging/wheel/libraries.sh
source "$here/libraries.sh"
# shellcheck source=packaging/wheel/emulator.sh
source "$here/emulator.sh"

environment=$work/tests-$version
packages=$environment/lib/python$version/site-packages

build_catch2() {
  sources=$top/test-sources
  fetch_sources catch2
  with_cmake catch2 -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=40 \
    -DCMAKE_CXX_FLAGS_RELEASE=-O0 -DCATCH_INSTALL_DOCS=OFF
}

install_test_packages() {
  conda_install "$environment" --platform "$conda_platform" --no-pyc "python=$version" libstdcxx
  pip_install_for_target "$packages" --python-version "$version" --compile \
    --requirement "$here/../../test/requirements.txt"
}

once install_emulator
once build_catch2
once install_test_packages "$version"
pip_install_for_target "$packages" --python-version "$version" --no-deps --no-index \
  --find-links "$top/dist" h5slab

# The wheel's build folder has the library's objects already.
emulated cmake "$work/h5slab" --log-level=NOTICE -DBUILD_TESTING=ON \
  -DH5SLAB_TEST_PYTHON="$environment/bin/python" -DCMAKE_CROSSCOMPILING_EMULATOR=env
emulated cmake --build "$work/h5slab" --target h5slab_tests h5slab_simulated_gpu_tests
status=0
echo "Three tests of forking beside threads are left out, since qemu itself aborts in them."
echo "So is that of a stopped reader, since qemu has no processes that share their memory."
left_out='_test\.py$|forked child (reads while|goes on with)|pool starts anew|stopped in its open'
emulated "$here/../../cmake/run_tests.sh" "$work/h5slab" "${@:3}" \
  --exclude-regex "$left_out" || status=$?
H5SLAB_BUILD=$packages/h5slab emulated "$environment/bin/python" -B -m pytest -q \
  -p no:cacheprovider "$here"/../../test/{codec,python/{dtypes,indexing,reductions}}
((status == 0))
