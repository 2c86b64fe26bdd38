// Filter 1 stores a zlib stream (RFC 1950), which holds deflate blocks (RFC 1951) and ends in an
// Adler-32 of the data.

#include <algorithm>
#include <memory>
#include <new>

#include "base/error.hpp"
#include "codec/deflate_encoder.hpp"
#include "codec/known_filters.hpp"

#ifdef H5SLAB_WITH_LIBDEFLATE
#include <libdeflate.h>
#else
#include <zlib.h>
#endif

namespace slab {
namespace {

// With other parameters than one level, libhdf5 can read only chunks that skip the filter.
Bytes encode_deflate(const Filter& filter, Bytes in, MutableBytes out) {
  if (filter.parameters.size() != 1 || filter.parameters[0] > 9) return {};
  return deflate_chunk(static_cast<int>(filter.parameters[0]), in, out);
}

#ifdef H5SLAB_WITH_LIBDEFLATE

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

constinit const Codec kDeflate{.encoded_bound = compressor_bound,
                               .decode = decode_deflate,
                               .max_expansion = 1032,
                               .encode = encode_deflate};

}  // namespace slab
