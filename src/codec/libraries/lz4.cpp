// Filter 32004 stores LZ4 blocks (doc/lz4_Block_format.md in lz4/lz4) in the framing of
// framing.hpp. A block that did not shrink is stored as it is.

#include "codec/known_filters.hpp"

#ifdef H5SLAB_WITH_LZ4

#include <lz4.h>

#include <algorithm>
#include <limits>

#include "codec/framing.hpp"

namespace slab {
namespace {

// A block size that is given in the parameters is kept above the size at which its frame would
// matter.
Bytes encode_lz4(const Filter& filter, Bytes in, MutableBytes out) {
  constexpr std::size_t kMaxBlockNbytes = 1 << 30;
  const std::size_t asked = filter.parameter_or(0, 0);
  const std::size_t block_nbytes =
      std::min(in.size(),
               asked == 0 ? kMaxBlockNbytes : std::clamp<std::size_t>(asked, 256, kMaxBlockNbytes));
  FrameWriter frames(out, in.size(), block_nbytes);
  for (std::size_t done = 0; done < in.size(); done += block_nbytes) {
    const Bytes block = in.subspan(done, std::min(block_nbytes, in.size() - done));
    const std::size_t nbytes = encode_lz4_block(block, frames.room(), 0);
    if (nbytes >= block.size()) std::ranges::copy(block, frames.room().begin());
    frames.end_block(std::min(nbytes, block.size()));
  }
  return frames.finish({});
}

Bytes decode_lz4(const Filter& /*filter*/, Bytes in, MutableBytes out) {
  FrameReader frames(in);
  out = frames.room_in(out);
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

std::size_t encode_lz4_block(Bytes in, MutableBytes out, int /*level*/) {
  if (in.size() > LZ4_MAX_INPUT_SIZE) fail_to_encode();
  const int produced = LZ4_compress_default(
      reinterpret_cast<const char*>(in.data()), reinterpret_cast<char*>(out.data()),
      static_cast<int>(in.size()),
      static_cast<int>(std::min<std::size_t>(out.size(), std::numeric_limits<int>::max())));
  if (produced <= 0) fail_to_encode();
  return produced;
}

void decode_lz4_block(Bytes in, MutableBytes out) {
  if (std::max(in.size(), out.size()) > std::numeric_limits<int>::max()) fail_damaged_stream();
  const int produced = LZ4_decompress_safe(
      reinterpret_cast<const char*>(in.data()), reinterpret_cast<char*>(out.data()),
      static_cast<int>(in.size()), static_cast<int>(out.size()));
  if (std::cmp_not_equal(produced, out.size())) fail_damaged_stream();
}

constinit const Codec kLz4{
    .encoded_bound = compressor_bound,
    .decode = decode_lz4,
    .max_expansion = 256,
    .encode = encode_lz4,
    .decoded_nbytes = [](const Filter&, Bytes in) { return FrameReader(in).decoded_nbytes(); }};

}  // namespace slab

#else

constinit const slab::Codec slab::kLz4{};

#endif
