// Filter 32008 is defined by its plugin, src/bshuf_h5filter.c in kiyo-masui/bitshuffle. The
// elements are taken in blocks, and a block holds bit 0 of every element, then bit 1 and so on.
// Blocks may be compressed, and are then framed (framing.hpp). The last block is cut to a multiple
// of 8 elements, and those left over follow as they are.

#include "codec/bitshuffle.hpp"

#include <algorithm>
#include <array>

#include "codec/framing.hpp"
#include "codec/known_filters.hpp"
#include "simd/gather.hpp"

namespace slab {
namespace {

// The parameters have these places. Two for the version come first.
constexpr std::size_t kElementNbytes = 2;
constexpr std::size_t kBlockSize = 3;
constexpr std::size_t kCompression = 4;
constexpr std::size_t kLevel = 5;

// Both are null if blocks are not compressed, or the build lacks their library.
struct BlockCodec {
  void (*decode)(Bytes in, MutableBytes out);
  std::size_t (*encode)(Bytes in, MutableBytes out, int level);
};

BlockCodec block_codec([[maybe_unused]] const Filter& filter) {
#ifdef H5SLAB_WITH_LZ4
  if (filter.parameter_or(kCompression, 0) == 2) return {decode_lz4_block, encode_lz4_block};
#endif
#ifdef H5SLAB_WITH_ZSTD
  if (filter.parameter_or(kCompression, 0) == 3) return {decode_zstd_block, encode_zstd_block};
#endif
  return {};
}

// A BlockLayout says how a chunk is cut into blocks.
class BlockLayout {
 public:
  // A block size of 0 stands for the usual one.
  BlockLayout(const Filter& filter, std::size_t block_size, std::size_t chunk_nbytes)
      : element_nbytes_(filter.parameter_or(kElementNbytes, 0)) {
    if (element_nbytes_ == 0) fail(Cause::corrupt, "expected a parameter for the element size");
    block_nbytes_ =
        bitshuffle_block_size(block_size, element_nbytes_, chunk_nbytes) * element_nbytes_;
    blocked_nbytes_ = chunk_nbytes - chunk_nbytes % (8 * element_nbytes_);
  }

  [[nodiscard]] Index element_nbytes() const { return static_cast<Index>(element_nbytes_); }
  [[nodiscard]] std::size_t block_nbytes() const { return block_nbytes_; }

  // Returns where the elements that are left over start.
  [[nodiscard]] std::size_t end() const { return blocked_nbytes_; }

  // Calls visit(offset, spare) for each block, with spare memory of the block's size.
  template <class Visit>
  void for_each(const Visit& visit) const {
    Buffer spare;
    for (std::size_t at = 0; at < end(); at += block_nbytes_) {
      visit(at, spare.reset(std::min(block_nbytes_, end() - at)));
    }
  }

 private:
  std::size_t element_nbytes_;
  std::size_t block_nbytes_;
  std::size_t blocked_nbytes_;
};

// In each column of 8 rows, exchanges bit j of row k with bit k of row j.
template <class Word>
void transpose_column(const Byte* __restrict in, Byte* __restrict out, std::size_t row_nbytes) {
  std::array<Word, 8> rows;
#pragma GCC unroll 8
  for (std::size_t k = 0; k < 8; ++k) rows[k] = load<Word>(in + k * row_nbytes);
#pragma GCC unroll 3
  for (const unsigned distance : {4U, 2U, 1U}) {
    const auto mask = static_cast<Word>(~std::uint64_t{0} / ((1U << distance) + 1));
#pragma GCC unroll 8
    for (std::size_t k = 0; k < 8; ++k) {
      if ((k & distance) != 0) continue;
      const auto differing = static_cast<Word>((rows[k] >> distance ^ rows[k + distance]) & mask);
      rows[k] ^= static_cast<Word>(differing << distance);
      rows[k + distance] ^= differing;
    }
  }
#pragma GCC unroll 8
  for (std::size_t k = 0; k < 8; ++k) store(out + k * row_nbytes, rows[k]);
}

void transpose_rows(const Byte* in, Byte* out, Index row_nbytes) {
  Index i = 0;
  for (; i + 8 <= row_nbytes; i += 8) transpose_column<std::uint64_t>(in + i, out + i, row_nbytes);
  for (; i < row_nbytes; ++i) transpose_column<Byte>(in + i, out + i, row_nbytes);
}

// Eight rows of bits give one byte of every element. Transposed, row j has that byte for the
// elements j, j + 8 and so on, which leaves two byte shuffles to undo. `in` may be `spare`.
void unshuffle_bits(const Byte* in, Byte* out, MutableBytes spare, Index element_nbytes) {
  const Index count = std::ssize(spare) / element_nbytes;
  for (Index plane = 0; plane < std::ssize(spare); plane += count) {
    transpose_rows(in + plane, out, count / 8);
    gather({out, 1, count / 8}, {&spare[plane], 8}, count / 8, 8);
  }
  gather({spare.data(), 1, count}, {out, element_nbytes}, count, element_nbytes);
}

void shuffle_bits(const Byte* in, Byte* out, MutableBytes spare, Index element_nbytes) {
  const Index count = std::ssize(spare) / element_nbytes;
  split_into_planes(in, out, count, element_nbytes);
  for (Index plane = 0; plane < std::ssize(spare); plane += count) {
    split_into_planes(out + plane, spare.data(), count / 8, 8);
    transpose_rows(spare.data(), out + plane, count / 8);
  }
}

// Without compression, the two directions differ only in what they do to a block.
Bytes rearrange_blocks(const Filter& filter, Bytes in, MutableBytes out,
                       decltype(shuffle_bits) rearrange) {
  if (in.size() > out.size()) fail_too_long(out);
  const BlockLayout blocks(filter, filter.parameter_or(kBlockSize, 0), in.size());
  blocks.for_each([&](std::size_t at, MutableBytes spare) {
    rearrange(&in[at], &out[at], spare, blocks.element_nbytes());
  });
  std::ranges::copy(in.subspan(blocks.end()), out.subspan(blocks.end()).begin());
  return out.first(in.size());
}

Bytes decode_bitshuffle(const Filter& filter, Bytes in, MutableBytes out) {
  const BlockCodec codec = block_codec(filter);
  if (codec.decode == nullptr) return rearrange_blocks(filter, in, out, unshuffle_bits);
  FrameReader frames(in);
  out = frames.room_in(out);
  const BlockLayout blocks(
      filter, frames.block_nbytes() / std::max(filter.parameter_or(kElementNbytes, 0), 1U),
      out.size());
  blocks.for_each([&](std::size_t at, MutableBytes spare) {
    codec.decode(frames.next_block(), spare);
    unshuffle_bits(spare.data(), &out[at], spare, blocks.element_nbytes());
  });
  std::ranges::copy(frames.take(out.size() - blocks.end()), out.subspan(blocks.end()).begin());
  return out;
}

Bytes encode_bitshuffle(const Filter& filter, Bytes in, MutableBytes out) {
  const BlockCodec codec = block_codec(filter);
  if (codec.encode == nullptr) return rearrange_blocks(filter, in, out, shuffle_bits);
  const BlockLayout blocks(filter, filter.parameter_or(kBlockSize, 0), in.size());
  FrameWriter frames(out, in.size(), blocks.block_nbytes());
  Buffer bits;
  blocks.for_each([&](std::size_t at, MutableBytes spare) {
    shuffle_bits(&in[at], bits.reset(spare.size()).data(), spare, blocks.element_nbytes());
    frames.end_block(codec.encode(bits.bytes(), frames.room(),
                                  static_cast<int>(filter.parameter_or(kLevel, 0))));
  });
  return frames.finish(in.subspan(blocks.end()));
}

// Each block has a frame, and a compressor's header too.
std::uint64_t bitshuffle_bound(const Filter& filter, std::uint64_t nbytes) {
  const std::uint64_t block_size = filter.parameter_or(kBlockSize, 0);
  return compressor_bound(filter, nbytes) + (block_size > 0 ? 32 * (nbytes / block_size) : 0);
}

std::uint64_t bitshuffle_decoded_nbytes(const Filter& filter, Bytes in) {
  return block_codec(filter).decode != nullptr ? FrameReader(in).decoded_nbytes() : in.size();
}

// The plugin's version and the element's size go before the user's parameters.
FilterParameters complete_bitshuffle(const Filter& given, const ChunkDescription& chunk) {
  FilterParameters stored{0, 4, chunk.element_nbytes};
  std::ranges::copy(given.parameters, std::back_inserter(stored));
  return stored;
}

bool can_undo_bitshuffle(const Filter& filter) {
  return filter.parameter_or(kCompression, 0) == 0 || block_codec(filter).decode != nullptr;
}

}  // namespace

bool is_bitshuffle_lz4(const Filter& filter, std::size_t element_nbytes) {
  return filter.id == kBitshuffleId && filter.parameter_or(kCompression, 0) == 2 &&
         filter.parameter_or(kElementNbytes, 0) == element_nbytes;
}

std::size_t bitshuffle_block_size(std::size_t given, std::size_t element_nbytes,
                                  std::size_t chunk_nbytes) {
  const std::size_t size =
      given != 0 ? given : std::max<std::size_t>(8192 / element_nbytes / 8 * 8, 128);
  if (size % 8 != 0 || chunk_nbytes % element_nbytes != 0) {
    fail(Cause::corrupt, "{} bytes cannot be blocks of {} elements of {} bytes", chunk_nbytes, size,
         element_nbytes);
  }
  return size;
}

constinit const Codec kBitshuffle{.encoded_bound = bitshuffle_bound,
                                  .decode = decode_bitshuffle,
                                  .max_expansion = 32768,
                                  .encode = encode_bitshuffle,
                                  .decoded_nbytes = bitshuffle_decoded_nbytes,
                                  .complete = complete_bitshuffle,
                                  .supports = can_undo_bitshuffle};

}  // namespace slab
