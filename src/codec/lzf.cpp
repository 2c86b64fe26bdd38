// Filter 32000: one LZF stream, as h5py writes it.

#ifdef H5SLAB_WITH_LZF

extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <limits>

#include "codec/codec.hpp"

namespace slab {
namespace {

Bytes decode_lzf(const Filter& /*filter*/, Bytes in, MutableBytes out) {
  constexpr std::size_t kMost = std::numeric_limits<unsigned>::max();
  if (in.empty() || in.size() > kMost) fail_damaged_stream();  // liblzf always reads one byte.
  const unsigned produced = lzf_decompress(in.data(), static_cast<unsigned>(in.size()), out.data(),
                                           static_cast<unsigned>(std::min(out.size(), kMost)));
  if (produced == 0) fail_damaged_stream();
  return out.first(produced);
}

}  // namespace

constinit const Codec kLzf{
    .name = "LZF", .encoded_bound = compressor_bound, .decode = decode_lzf, .max_expansion = 88};

}  // namespace slab

#endif
