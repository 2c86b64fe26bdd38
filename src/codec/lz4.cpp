// Filter 32004: framed LZ4 blocks. One that did not shrink is stored as it is.

#ifdef H5SLAB_WITH_LZ4

#include <lz4.h>

#include <algorithm>
#include <limits>

#include "codec/framing.hpp"

namespace slab {
namespace {

Bytes decode_lz4(const Filter& /*filter*/, Bytes in, MutableBytes out) {
  BlockFrames frames(in, out);
  out = out.first(frames.decoded_nbytes());
  if (frames.block_nbytes() == 0 && !out.empty()) fail(Cause::corrupt, "the block size is 0");
  for (std::size_t done = 0; done < out.size(); done += frames.block_nbytes()) {
    const MutableBytes block =
        out.subspan(done, std::min(frames.block_nbytes(), out.size() - done));
    const Bytes stored = frames.next_block();
    if (stored.size() == block.size()) {
      std::ranges::copy(stored, block.begin());
    } else {
      decode_lz4_block(stored, block);
    }
  }
  return out;
}

}  // namespace

void decode_lz4_block(Bytes in, MutableBytes out) {
  if (std::max(in.size(), out.size()) > std::numeric_limits<int>::max()) fail_damaged_stream();
  const int produced =
      LZ4_decompress_safe(as_text(in).data(), reinterpret_cast<char*>(out.data()),
                          static_cast<int>(in.size()), static_cast<int>(out.size()));
  if (std::cmp_not_equal(produced, out.size())) fail_damaged_stream();
}

constinit const Codec kLz4{
    .name = "LZ4", .encoded_bound = compressor_bound, .decode = decode_lz4, .max_expansion = 256};

}  // namespace slab

#endif
