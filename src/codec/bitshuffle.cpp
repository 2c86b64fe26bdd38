// Filter 32008. The elements are taken in blocks, and a block holds bit 0 of every element, then
// bit 1 and so on. Blocks may be compressed, and are then framed. The last block is cut to a
// multiple of 8 elements, and those left over follow as they are.

#include <algorithm>
#include <array>

#include "codec/framing.hpp"
#include "simd/gather.hpp"

namespace slab {
namespace {

// The parameters, after two for the version.
constexpr std::size_t kElementNbytes = 2;
constexpr std::size_t kBlockSize = 3;
constexpr std::size_t kCompression = 4;

using DecodeBlock = void (*)(Bytes in, MutableBytes out);

std::uint32_t parameter_or_zero(const Filter& filter, std::size_t i) {
  return i < filter.parameters.size() ? filter.parameters[i] : 0;
}

DecodeBlock block_decoder([[maybe_unused]] std::uint32_t compression) {
#ifdef H5SLAB_WITH_LZ4
  if (compression == 2) return decode_lz4_block;
#endif
#ifdef H5SLAB_WITH_ZSTD
  if (compression == 3) return decode_zstd_block;
#endif
  return nullptr;
}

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

// Eight rows of bits give one byte of every element. Transposed, row j has that byte for the
// elements j, j + 8 and so on, which leaves two byte shuffles to undo.
void unshuffle_bits(const Byte* in, MutableBytes out, Index element_nbytes, Byte* spare) {
  const Index count = std::ssize(out) / element_nbytes;
  const Index row_nbytes = count / 8;
  for (Index plane = 0; plane < std::ssize(out); plane += count) {
    Index i = 0;
    for (; i + 8 <= row_nbytes; i += 8) {
      transpose_column<std::uint64_t>(in + plane + i, out.data() + i, row_nbytes);
    }
    for (; i < row_nbytes; ++i) transpose_column<Byte>(in + plane + i, out.data() + i, row_nbytes);
    gather({out.data(), 1, row_nbytes}, {spare + plane, 8}, row_nbytes, 8);
  }
  gather({spare, 1, count}, {out.data(), element_nbytes}, count, element_nbytes);
}

// `next(room)` returns the next block's shuffled bits, and may put them in `room`. Returns
// what is left for the elements that follow.
template <class Next>
MutableBytes unshuffle_blocks(MutableBytes out, std::size_t element_nbytes, std::size_t block_size,
                              const Next& next) {
  if (block_size == 0) block_size = std::max<std::size_t>(8192 / element_nbytes / 8 * 8, 128);
  if (block_size % 8 != 0 || out.size() % element_nbytes != 0) {
    fail(Cause::corrupt, "{} bytes cannot be blocks of {} elements of {} bytes", out.size(),
         block_size, element_nbytes);
  }
  Buffer spare(std::min(block_size * element_nbytes, out.size()));
  while (out.size() >= 8 * element_nbytes) {
    const std::size_t nbytes =
        std::min(block_size, out.size() / element_nbytes / 8 * 8) * element_nbytes;
    // The spare buffer can hold the input too: each plane is read before it is overwritten.
    unshuffle_bits(next(spare.bytes().first(nbytes)), out.first(nbytes),
                   static_cast<Index>(element_nbytes), spare.data());
    out = out.subspan(nbytes);
  }
  return out;
}

Bytes decode_bitshuffle(const Filter& filter, Bytes in, MutableBytes out) {
  const std::size_t element_nbytes = parameter_or_zero(filter, kElementNbytes);
  if (element_nbytes == 0) fail(Cause::corrupt, "expected a parameter for the element size");
  const DecodeBlock decode_block = block_decoder(parameter_or_zero(filter, kCompression));
  if (decode_block == nullptr) {
    if (in.size() > out.size()) fail_too_long(out);
    out = out.first(in.size());
    const MutableBytes rest = unshuffle_blocks(
        out, element_nbytes, parameter_or_zero(filter, kBlockSize),
        [&](MutableBytes room) { return std::exchange(in, in.subspan(room.size())).data(); });
    std::ranges::copy(in, rest.begin());
    return out;
  }
  BlockFrames frames(in, out);
  out = out.first(frames.decoded_nbytes());
  const MutableBytes rest = unshuffle_blocks(
      out, element_nbytes, frames.block_nbytes() / element_nbytes, [&](MutableBytes room) {
        decode_block(frames.next_block(), room);
        return room.data();
      });
  std::ranges::copy(frames.take(rest.size()), rest.begin());
  return out;
}

}  // namespace

bool can_undo_bitshuffle(const Filter& filter) {
  const std::uint32_t compression = parameter_or_zero(filter, kCompression);
  return compression == 0 || block_decoder(compression) != nullptr;
}

constinit const Codec kBitshuffle{.name = "bitshuffle",
                                  .encoded_bound = compressor_bound,
                                  .decode = decode_bitshuffle,
                                  .max_expansion = 32768};

}  // namespace slab
