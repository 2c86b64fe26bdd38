#pragma once

#include "codec/inflate/machine.hpp"

namespace slab::interleaved {

// A place in a stream, counted in bits. It keeps no bits in store, so that its whole state is one
// number. The place may run past the end, where all bits are zeros.
struct BitInput {
  const Byte* data;
  std::uint64_t position;
  std::uint64_t nbits;

  [[nodiscard]] bool is_overrun() const { return position > nbits; }

  // Returns at least 57 bits. The stream must have 8 bytes from the one at `place` on.
  [[nodiscard]] H5SLAB_INFLATE_STEP std::uint64_t unchecked_at(std::uint64_t place) const {
    return load<std::uint64_t>(data + place / 8) >> place % 8;
  }

  // Returns at least 57 bits.
  [[nodiscard]] H5SLAB_INFLATE_STEP std::uint64_t peek() const {
    if (position + 64 <= nbits) [[likely]] {
      return unchecked_at(position);
    }
    if (position >= nbits) return 0;
    if (nbits >= 64) return unchecked_at(nbits - 64) >> (position + 64 - nbits);
    std::uint64_t all = 0;
    std::memcpy(&all, data, nbits / 8);
    return all >> position;
  }

  H5SLAB_INFLATE_STEP std::uint64_t take(std::uint32_t count) {
    const std::uint64_t bits = low_bits(peek(), count);
    position += count;
    return bits;
  }

  void skip_to_byte() { position = (position + 7) / 8 * 8; }
};

}  // namespace slab::interleaved
