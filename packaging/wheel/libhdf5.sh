# shellcheck shell=bash disable=SC2154
# Takes conda-forge's libhdf5 for a wheel, since Debian 13 has no version 2, and cuts it loose from
# the libraries that it was linked to.

prepare_libhdf5() {
  local package=$work/libhdf5 library=$carried/libhdf5-h5slab.so symbol needed absent=() aliases=()
  # The prefix decides where it looks for plugins by default.
  conda_install "$package" --platform "$conda_platform" --relocate-prefix /usr/local --no-deps \
    'hdf5>=1.14.6=nompi*'
  cp "$package"/include/{H5*,hdf5}.h "$prefix/include"
  install --mode=755 "$package/lib/libhdf5.so" "$library"
  keep_license hdf5 "$(jq -r .extracted_package_dir "$package"/conda-meta/hdf5-*.json)"/info/licenses/*

  # It calls zlib and szip. The rest is for its S3 driver, which h5slab never opens a file with.
  for symbol in $("$triple-nm" --dynamic --undefined-only --format=just-symbols "$library"); do
    [[ $symbol != *@GLIBC* ]] || continue
    [[ $symbol != *@* ]] || patchelf --clear-symbol-version "${symbol%@*}" "$library"
    [[ $symbol =~ ^(aws_|curl_|EVP_|HMAC|SHA256) ]] || continue
    absent+=("${symbol%@*}")
    aliases+=("-Wl,--defsym=${symbol%@*}=refuse_s3_driver")
  done
  carry_as_shared libhdf5-needs-h5slab.so \
    "SZ_*; compress*; inflate*$(printf '; %s' "${absent[@]}")" \
    -fPIC "$here/absent_driver.c" "${aliases[@]}" \
    -Wl,--whole-archive,-lsz,-lz,--no-whole-archive
  for needed in $(patchelf --print-needed "$library"); do
    [[ $needed =~ ^(ld-linux|lib(c|dl|m|pthread|rt)\.so) ]] ||
      patchelf --replace-needed "$needed" libhdf5-needs-h5slab.so "$library"
  done
  patchelf --set-soname libhdf5-h5slab.so "$library"
  # shellcheck disable=SC2016
  patchelf --set-rpath '$ORIGIN' "$library"
  ln -sf "$carried"/libhdf5-*.so "$prefix/lib"
  ln -sf "$library" "$prefix/lib/libhdf5.so"
}
