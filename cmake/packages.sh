# shellcheck shell=bash disable=SC2034
# The Debian 12 and Ubuntu 24.04 packages that ./dev and .ci/run install.

library_packages=(g++ cmake ninja-build pkg-config libfmt-dev libhwy-dev libcli11-dev libdeflate-dev
  zlib1g-dev libhdf5-dev)
bench_packages=(libbenchmark-dev)
test_packages=(catch2 python3-h5py python3-pytest)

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
