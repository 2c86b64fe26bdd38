// Filter 32000 stores one stream of liblzf with no framing, as h5py's lzf/lzf_filter.c writes it.

#include "codec/known_filters.hpp"

#ifdef H5SLAB_WITH_LZF

extern "C" {
#include <lzf.h>
}

#include <algorithm>
#include <limits>

namespace slab {
namespace {

constexpr std::uint64_t kMaxLzfExpansion = 88;

// Runs liblzf's compressor or decompressor. The result is empty if that fails.
template <class Function>
Bytes run_lzf(Function function, Bytes in, MutableBytes out) {
  constexpr std::size_t kMost = std::numeric_limits<unsigned>::max();
  if (in.empty() || in.size() > kMost) return {};  // liblzf always reads one byte.
  return out.first(function(in.data(), static_cast<unsigned>(in.size()), out.data(),
                            static_cast<unsigned>(std::min(out.size(), kMost))));
}

Bytes decode_lzf(const Filter& /*filter*/, Bytes in, MutableBytes out) {
  const Bytes decoded = run_lzf(lzf_decompress, in, out);
  if (decoded.empty()) fail_damaged_stream();
  return decoded;
}

// A chunk that does not shrink skips the filter, as in h5py. If h5py stored such a chunk over a
// stream of the same size, libhdf5 would not record the skip, and the chunk would be lost.
Bytes encode_lzf(const Filter& /*filter*/, Bytes in, MutableBytes out) {
  const Bytes encoded = run_lzf(lzf_compress, in, out);
  return encoded.size() < in.size() ? encoded : Bytes();
}

// A stream does not say how much it holds.
std::uint64_t lzf_decoded_bound(const Filter& /*filter*/, Bytes in) {
  return in.size() * kMaxLzfExpansion;
}

// h5py stores the versions of its filter and of LZF, and the chunk's size, which it needs to decode
// in one attempt.
FilterParameters complete_lzf(const Filter& /*given*/, const ChunkDescription& chunk) {
  return {4, 0x0105, static_cast<std::uint32_t>(chunk.nbytes)};
}

}  // namespace

constinit const Codec kLzf{.encoded_bound = compressor_bound,
                           .decode = decode_lzf,
                           .max_expansion = kMaxLzfExpansion,
                           .encode = encode_lzf,
                           .decoded_nbytes = lzf_decoded_bound,
                           .complete = complete_lzf};

}  // namespace slab

#else

constinit const slab::Codec slab::kLzf{};

#endif
