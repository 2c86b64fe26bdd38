# shellcheck shell=bash disable=SC2034,SC2154
# The folders of a wheel's build, and its compilers. It expects $here, $top and $processor.

case $processor in
  x86_64) conda_platform=linux-64 cuda_target=x86_64-linux ;;
  aarch64) conda_platform=linux-aarch64 cuda_target=sbsa-linux ;;
  *)
    echo "A wheel is for x86_64 or aarch64, and not for $processor." >&2
    exit 2
    ;;
esac

work=$top/$processor
prefix=$work/prefix    # What is linked in.
carried=$work/carried  # What the wheel holds as files of their own.
triple=$processor-conda-linux-gnu
mkdir -p "$work/done" "$prefix"/{include,lib} "$carried/licenses"
export H5SLAB_WHEEL_PROCESSOR=$processor H5SLAB_WHEEL_WORK=$work
export CMAKE_TOOLCHAIN_FILE=$here/toolchain.cmake CMAKE_GENERATOR=Ninja
export PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig PATH=$work/compilers/bin:$PATH
CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CMAKE_BUILD_PARALLEL_LEVEL

h5slab_options=(-DH5SLAB_CUDA=ON -DH5SLAB_FORTRAN=OFF -DH5SLAB_CARRIED="$carried"
  -DHDF5_ROOT="$prefix" -DCMAKE_PREFIX_PATH="$prefix")

# Runs a step, unless it has passed before.
once() {
  local mark=$work/done/${*// /-}
  [[ -e $mark ]] && return
  echo "==== $* for $processor" >&2
  "$@"
  touch "$mark"
}

# Takes a folder, and conda-forge's packages.
conda_install() {
  micromamba create --yes --quiet --channel conda-forge --prefix "$@"
}

# Takes a folder, and pip's arguments. It installs packages for the target's processor.
pip_install_for_target() {
  "$work/compilers/bin/python" -m pip install --quiet --root-user-action=ignore --no-compile \
    --only-binary=:all: --platform=manylinux{2014,_2_17,_2_24,_2_26,_2_27,_2_28}_"$processor" \
    --upgrade --target "$@"
}

# Takes a component's name, and the files with its terms.
keep_license() {
  install -D --mode=644 --target-directory "$carried/licenses/$1" "${@:2}"
}

install_compilers() {
  conda_install "$work/compilers" "gxx_impl_$conda_platform=14" "sysroot_$conda_platform=2.28" \
    python=3.12 pip jq patchelf
  # These would have every program look for libraries in the compilers' folder.
  find "$work/compilers/lib/gcc" -name specs -delete
}

# The compiler is the host's, and the runtime is the target's.
install_cuda() {
  local target=$work/cuda/targets/$cuda_target
  rm -rf "$work"/cuda{,-host,-target}
  "$work/compilers/bin/python" -m pip install --quiet --root-user-action=ignore --no-deps \
    --target "$work/cuda-host" nvidia-{cuda-nvcc,nvvm}=='13.0.*'
  pip_install_for_target "$work/cuda-target" nvidia-{cuda-{cccl,crt,runtime},nvtx}=='13.0.*'
  mv "$work/cuda-host/nvidia/cu13" "$work/cuda"
  mkdir "$work/cuda/targets"
  mv "$work/cuda-target/nvidia/cu13" "$target"
  cp "$work/cuda/include/fatbinary_section.h" "$target/include"
  ln -s libcudart.so.13 "$target/lib/libcudart.so"
  [[ $processor != aarch64 ]] || ln -s $cuda_target "$work/cuda/targets/aarch64-linux" # For CMake.
  keep_license cuda-runtime "$work"/cuda-target/nvidia_cuda_runtime-*/licenses/*
  keep_license cccl "$work"/cuda-target/nvidia_cuda_cccl-*/licenses/*
  keep_license nvtx "$work"/cuda-target/nvidia_nvtx-*/licenses/*
}
