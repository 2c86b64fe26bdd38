// Filter 32001 stores one buffer of c-blosc 1 (blosc.h), whose header says how it was shuffled and
// compressed.

#include "codec/known_filters.hpp"

#ifdef H5SLAB_WITH_BLOSC

#include <blosc.h>

#include "base/error.hpp"

namespace slab {
namespace {

Bytes decode_blosc(const Filter& /*filter*/, Bytes in, MutableBytes out) {
  if (in.size() < BLOSC_MIN_HEADER_LENGTH) fail_damaged_stream();
  std::size_t decoded_nbytes = 0;
  std::size_t stored_nbytes = 0;
  std::size_t block_nbytes = 0;
  blosc_cbuffer_sizes(in.data(), &decoded_nbytes, &stored_nbytes, &block_nbytes);
  if (stored_nbytes > in.size() ||
      blosc_cbuffer_validate(in.data(), stored_nbytes, &decoded_nbytes) != 0) {
    fail_damaged_stream();
  }
  if (decoded_nbytes > out.size()) fail_too_long(out);
  const int produced = blosc_decompress_ctx(in.data(), out.data(), decoded_nbytes, 1);
  if (std::cmp_not_equal(produced, decoded_nbytes)) fail_damaged_stream();
  return out.first(decoded_nbytes);
}

bool blosc_has_compressor(const Filter& filter) {
  constexpr std::size_t kCompressor = 6;
  const char* name = nullptr;
  return filter.parameters.size() <= kCompressor ||
         blosc_compcode_to_compname(static_cast<int>(filter.parameters[kCompressor]), &name) >= 0;
}

}  // namespace

constinit const Codec kBlosc{
    .encoded_bound = compressor_bound, .decode = decode_blosc, .supports = blosc_has_compressor};

}  // namespace slab

#else

constinit const slab::Codec slab::kBlosc{};

#endif
