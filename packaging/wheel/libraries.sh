# shellcheck shell=bash disable=SC2154
# Builds the libraries that go into a wheel as static archives, from the sources of Debian 13, which
# have its security fixes. libhdf5.sh deals with libhdf5.

sources=$top/sources
c_flags=(-O3 -fPIC -ffunction-sections -fdata-sections)

# Takes the names of source packages. They come from the mirror that apt uses, unless
# H5SLAB_DEBIAN_MIRROR names another, and apt checks their signatures.
fetch_sources() {
  [[ -e $sources/fetched ]] && return
  # shellcheck disable=SC2016
  local mirror=${H5SLAB_DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' \
    'Label: Debian' | head -n 1)}
  rm -rf "$sources"
  mkdir -p "$sources/apt/lists/partial"
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "${mirror:?set H5SLAB_DEBIAN_MIRROR to the URL of a mirror of Debian} trixie main" \
    >"$sources/apt/sources.list"
  local name apt=(apt-get -qq -o "Dir::Etc::SourceList=$sources/apt/sources.list"
    -o Dir::Etc::SourceParts=/dev/null -o "Dir::State::Lists=$sources/apt/lists"
    -o "Dir::Cache=$sources/apt" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  (cd "$sources/apt" && "${apt[@]}" source --only-source --download-only "$@")
  for name in "$@"; do
    dpkg-source -q --no-check --extract "$sources/apt/$name"_*.dsc "$sources/$name"
  done
  touch "$sources/fetched"
}

# Takes the folder of a CMake project among the sources, and CMake's arguments.
with_cmake() {
  local folder=$work/libraries/${1%%/*}
  cmake -S "$sources/$1" -B "$folder" --log-level=WARNING --no-warn-unused-cli -Wno-dev \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_INSTALL_MESSAGE=NEVER -DBUILD_SHARED_LIBS=OFF \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_TESTING=OFF "${@:2}" >/dev/null
  cmake --build "$folder" --target install -- --quiet
}

# Takes the archive's name, a folder among the sources, and the files in it: C, or public headers.
with_cc() {
  local file folder=$work/libraries/$1
  mkdir -p "$folder"
  for file in "${@:3}"; do
    if [[ $file == *.h ]]; then
      cp "$sources/$2/$file" "$prefix/include"
    else
      (cd "$sources/$2" && "$triple-gcc" "${c_flags[@]}" -w -c "$file" -o "$folder/$file.o")
    fi
  done
  "$triple-ar" rcs "$prefix/lib/lib$1.a" "$folder"/*.o
}

# Takes a file's name, the patterns of the symbols that it exports, and the linker's arguments.
# The library is bound to itself, whatever other copy the process has.
carry_as_shared() {
  "$triple-gcc" -shared -s -o "$carried/$1" -Wl,-soname,"$1" -L"$prefix/lib" \
    -Wl,--version-script=<(echo "{ global: $2; local: *; };") \
    -Wl,-Bsymbolic,--gc-sections,--no-undefined,--as-needed,-z,relro,-z,noexecstack "${@:3}"
}

build_headers() {
  with_cmake cli11 -DCLI11_BUILD_{DOCS,EXAMPLES,TESTS}=OFF
  with_cmake nlohmann-json3 -DJSON_BuildTests=OFF
}

build_basics() {
  with_cmake fmtlib -DFMT_{DOC,TEST}=OFF
  with_cmake highway -DHWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF
  with_cc z zlib {adler32,compress,crc32,deflate,inf{back,fast,late,trees},trees,uncompr,zutil}.c \
    z{conf,lib}.h
  with_cmake libpng1.6 -DPNG_{SHARED,TESTS,TOOLS}=OFF
}

build_codecs() {
  with_cmake libdeflate -DLIBDEFLATE_BUILD_{GZIP,SHARED_LIB}=OFF
  with_cmake libzstd/build/cmake -DZSTD_BUILD_{PROGRAMS,SHARED,TESTS}=OFF -DZSTD_LEGACY_SUPPORT=OFF
  with_cc lz4 lz4/lib lz4{,hc}.{c,h}
  with_cc lzf liblzf lzf_{c,d}.c lzf.h
  with_cc bz2 bzip2 {blocksort,bzlib,compress,crctable,decompress,huffman,randtable}.c bzlib.h
  # Debian's source has the marks of a merge conflict in it.
  sed -i '/^<<<<<<< /,/^=======$/d; /^>>>>>>> /d' "$sources/libaec/src/CMakeLists.txt"
  with_cmake libaec
  with_cmake snappy -DSNAPPY_BUILD_{BENCHMARKS,TESTS}=OFF -DBUILD_SHARED_LIBS=ON
  rm "$prefix"/lib/lib{aec,snappy,sz}.so* # These two projects always make both kinds.
  with_cmake c-blosc -DBUILD_{BENCHMARKS,FUZZERS,SHARED,TESTS}=OFF -DDEACTIVATE_SNAPPY=OFF \
    -DPREFER_EXTERNAL_{LZ4,ZLIB,ZSTD}=ON
  # An archive does not tell what it needs, so a linker script takes its place.
  mv "$prefix"/lib/libblosc{,-alone}.a
  (cd "$prefix/lib" && echo "GROUP($(echo "$PWD"/lib{blosc-alone,lz4,snappy,z,zstd}.a))" >libblosc.a)
}

# Its makers' archive is newer than Debian's source. It holds other versions of the codecs above,
# and names that c-blosc has too, so all but its API is made local.
build_blosc2() {
  local package=$work/libraries/blosc2
  pip_install_for_target "$package" --no-deps 'blosc2>=4.18'
  cp -r "$package"/blosc2/include/{b2nd.h,blosc2.h,blosc2} "$prefix/include"
  "$triple-ld" --relocatable --force-group-allocation --whole-archive \
    "$package"/blosc2/lib*/libblosc2.a -o "$package/all.o"
  "$triple-objcopy" --wildcard --keep-global-symbol={'b2nd_*','blosc2_*'} "$package/all.o"
  "$triple-ar" rcs "$prefix/lib/libblosc2.a" "$package/all.o"
  keep_license c-blosc2 "$package"/blosc2-*/licenses/LICENSE.txt
}

# It works in bytes, as the plugin's does. With longer words it misses a chunk that is cut short.
build_zfp() {
  with_cmake zfp -DBUILD_UTILITIES=OFF -DZFP_WITH_OPENMP=OFF -DZFP_BIT_STREAM_WORD_SIZE=8
  carry_as_shared libzfp-h5slab.so 'zfp_*; stream_*' -Wl,--whole-archive,-lzfp,--no-whole-archive -lm
}

# It reads no configuration and loads no module, since the system's are for another version.
build_openssl() {
  mkdir -p "$work/libraries/openssl"
  (
    cd "$work/libraries/openssl" || exit
    "$(realpath --relative-to=. "$sources/openssl")/Configure" "linux-$processor" \
      --cross-compile-prefix="$triple-" --prefix=/usr --libdir=lib --openssldir=/etc/ssl \
      no-{apps,autoload-config,docs,dso,engine,ktls,legacy,module,shared,tests} \
      no-{aria,bf,camellia,cast,cmp,cms,comp,ct,dtls,idea,quic,rc2,rc4,seed,sm2,sm3,sm4,srp,ts} \
      -O1 -fPIC -ffunction-sections -fdata-sections
    make --silent --jobs "$CMAKE_BUILD_PARALLEL_LEVEL" install_dev DESTDIR="$PWD/staged" >/dev/null
    cp -r staged/usr/include/openssl "$prefix/include"
    cp staged/usr/lib/*.a "$prefix/lib"
  )
}

# It knows no certificates. h5slab finds those of the system that it runs on.
build_curl() {
  with_cmake curl -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON -DCURL_CA_{BUNDLE,PATH}=none \
    -DCURL_DISABLE_OPENSSL_AUTO_LOAD_CONFIG=ON -DCURL_{BROTLI,ZLIB,ZSTD}=OFF \
    -DCURL_USE_{LIBPSL,LIBSSH2,PKGCONFIG}=OFF -DUSE_{LIBIDN2,NGHTTP2}=OFF \
    -DBUILD_{CURL_EXE,EXAMPLES,LIBCURL_DOCS,MISC_DOCS}=OFF -DENABLE_CURL_MANUAL=OFF \
    -DCMAKE_C_FLAGS_RELEASE='-O1 -DNDEBUG'
  carry_as_shared libcurl-h5slab.so 'curl_*' -Wl,--whole-archive,-lcurl,--no-whole-archive \
    -lssl -lcrypto -ldl -pthread
}

build_libraries() {
  local name names=(bzip2 c-blosc cli11 curl fmtlib highway libaec libdeflate liblzf libpng1.6
    libzstd lz4 nlohmann-json3 openssl snappy zfp zlib)
  fetch_sources "${names[@]}"
  for name in headers basics codecs blosc2 zfp openssl curl; do
    once "build_$name"
  done
  for name in "${names[@]}"; do
    find "$sources/$name" -maxdepth 1 -type f '(' -name 'LICENSE*' -o -name COPYING ')' \
      -exec install -D --mode=644 --target-directory "$carried/licenses/$name" {} +
  done
  keep_license lz4 "$sources/lz4/lib/LICENSE"
  keep_license c-blosc "$sources"/c-blosc/LICENSES/*
}
