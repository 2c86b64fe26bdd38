// Filter 1: a zlib stream, which ends in an Adler-32 of the data.

#include <algorithm>
#include <memory>
#include <new>

#include "base/error.hpp"
#include "codec/codec.hpp"

#ifdef H5SLAB_WITH_LIBDEFLATE
#include <libdeflate.h>
#else
#include <zlib.h>
#endif

namespace slab {
namespace {

int level_of(const Filter& filter) {
  return static_cast<int>(std::min(filter.parameter_or(0, 6), 9U));
}

#ifdef H5SLAB_WITH_LIBDEFLATE

Bytes encode_deflate(const Filter& filter, Bytes in, MutableBytes out) {
  thread_local std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(nullptr, libdeflate_free_compressor);
  thread_local int level = 0;
  if (compressor == nullptr || level != level_of(filter)) {
    level = level_of(filter);
    compressor.reset(libdeflate_alloc_compressor(level));
  }
  if (compressor == nullptr) throw std::bad_alloc();
  const std::size_t produced = libdeflate_zlib_compress(compressor.get(), in.data(), in.size(), out.data(), out.size());
  if (produced == 0) fail_to_encode();
  return out.first(produced);
}

Bytes decode_deflate(const Filter& /*filter*/, Bytes in, MutableBytes out) {
  thread_local std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)>
      decompressor(nullptr, libdeflate_free_decompressor);
  if (decompressor == nullptr) decompressor.reset(libdeflate_alloc_decompressor());
  if (decompressor == nullptr) throw std::bad_alloc();
  std::size_t consumed = 0;  // Asked for so that bytes may follow the stream, as libhdf5 allows.
  std::size_t produced = 0;
  switch (libdeflate_zlib_decompress_ex(decompressor.get(), in.data(), in.size(), out.data(),
                                        out.size(), &consumed, &produced)) {
    case LIBDEFLATE_SUCCESS: return out.first(produced);
    case LIBDEFLATE_INSUFFICIENT_SPACE: fail_too_long(out);
    default: fail_damaged_stream();
  }
}

#else

Bytes encode_deflate(const Filter& filter, Bytes in, MutableBytes out) {
  uLongf produced = out.size();
  if (compress2(out.data(), &produced, in.data(), in.size(), level_of(filter)) != Z_OK) fail_to_encode();
  return out.first(produced);
}

Bytes decode_deflate(const Filter& /*filter*/, Bytes in, MutableBytes out) {
  uLongf produced = out.size();
  switch (uncompress(out.data(), &produced, in.data(), in.size())) {
    case Z_OK: return out.first(produced);
    case Z_MEM_ERROR: throw std::bad_alloc();
    case Z_BUF_ERROR: fail_too_long(out);
    default: fail_damaged_stream();
  }
}

#endif

}  // namespace

constinit const Codec kDeflate{.name = "deflate",
                               .encoded_bound = compressor_bound,
                               .decode = decode_deflate,
                               .max_expansion = 1032, .encode = encode_deflate};

}  // namespace slab
