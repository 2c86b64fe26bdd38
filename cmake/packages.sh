# shellcheck shell=bash disable=SC2034
# The Debian 12 and Ubuntu 24.04 packages that ./dev and .ci/run install.

library_packages=(g++ cmake ninja-build pkg-config libfmt-dev libhwy-dev libdeflate-dev zlib1g-dev
  libzstd-dev liblz4-dev libblosc-dev liblzf-dev libbz2-dev libaec-dev libzfp-dev libhdf5-dev
  libcurl4-openssl-dev)
product_packages=("${library_packages[@]}" libcli11-dev nlohmann-json3-dev libpng-dev)
bench_packages=(libbenchmark-dev hdf5-tools)
python_packages=(python3-dev python3-venv)
test_packages=(catch2 gfortran hdf5-plugin-lzf netcdf-bin "${python_packages[@]}")
wheel_packages=(cmake ninja-build make perl dpkg-dev debian-archive-keyring)
# Only .ci/run installs these, since apt starts nginx as a service.
server_packages=(nginx openssl)

install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get, so nothing is installed; see release_docs/INSTALL.md." >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing with apt-get: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Takes a folder for a virtual environment, and a requirements file.
install_python_packages() {
  local installed
  installed=$1/$(basename "$2")
  cmp --silent "$2" "$installed" && return
  echo "Installing with pip into $1: $(grep -v '^#' "$2" | xargs)" >&2
  [[ -x $1/bin/pip ]] || "$(PATH=/usr/bin:$PATH command -v python3)" -m venv "$1"
  "$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2" >&2
  cp "$2" "$installed"
}
