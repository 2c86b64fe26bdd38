// Some filters spread a chunk's elements over bits, in such a way that any one can be read alone.
// The GPU's gather reads straight from such chunks. All here is plain data and constexpr, so the
// kernel and the host run the same code.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "base/bytes.hpp"

namespace slab {

// An ElementPart names some consecutive bytes of one decoded element.
struct ElementPart {
  std::uint64_t element;
  std::uint32_t offset;
  std::uint32_t nbytes;
};

// The next `bits` of a packed element give `nbytes` of the decoded one, at `offset`.
struct PackedField {
  std::uint32_t offset;
  std::uint8_t nbytes;  // It is 1, 2, 4 or 8.
  std::uint8_t bits;    // It is 0 to 64.
  std::uint8_t shift;   // This many zero bits lie below them.
  bool is_big_endian;

  bool operator==(const PackedField&) const = default;
};

// PackedBits describes what N-bit and scale-offset store. An Unpacker makes it, and has checked
// that the bits are there.
struct PackedBits {
  static constexpr std::size_t kMaxFields = 32;
  enum class Scale : std::uint8_t { none, integer, decimal };

  std::uint32_t element_bits = 0;
  std::uint32_t field_count = 0;
  std::array<PackedField, kMaxFields> fields{};

  // These mean the same as in Scaling.
  Scale scale = Scale::none;
  bool has_fill = false;
  std::uint64_t minimum = 0;
  std::uint64_t fill = 0;
  double divisor = 1;

  bool operator==(const PackedBits&) const = default;

  constexpr void read(const Byte* data, ElementPart part, Byte* out) const {
    for (std::uint32_t b = 0; b < part.nbytes; ++b) out[b] = 0;
    std::uint64_t position = part.element * element_bits;
    for (std::uint32_t k = 0; k < field_count; position += fields[k++].bits) {
      const PackedField field = fields[k];
      const std::uint32_t begin = std::max(field.offset, part.offset);
      const std::uint32_t end = std::min(field.offset + field.nbytes, part.offset + part.nbytes);
      if (begin >= end) continue;
      const std::uint64_t value = finish(take(data, position, field.bits), field);
      for (std::uint32_t at = begin; at < end; ++at) {
        const std::uint32_t b = at - field.offset;
        out[at - part.offset] =
            static_cast<Byte>(value >> 8 * (field.is_big_endian ? field.nbytes - 1 - b : b));
      }
    }
  }

 private:
  // Touches only the bytes that hold the bits.
  static constexpr std::uint64_t take(const Byte* data, std::uint64_t position,
                                      std::uint32_t count) {
    std::uint64_t word = 0;
    const Byte* from = data + position / 8;
    for (std::uint32_t left = 8 - position % 8; count > 0; left = 8) {
      const std::uint32_t taken = std::min(count, left);
      word = word << taken | (std::uint32_t{*from++} >> (left - taken) & ((1U << taken) - 1));
      count -= taken;
    }
    return word;
  }

  template <class Float, class Word>
  [[nodiscard]] constexpr Word decimal(std::uint64_t steps) const {
    return std::bit_cast<Word>(static_cast<Float>(steps) / static_cast<Float>(divisor) +
                               std::bit_cast<Float>(static_cast<Word>(minimum)));
  }

  [[nodiscard]] constexpr std::uint64_t finish(std::uint64_t word, PackedField field) const {
    if (scale == Scale::none) return word << field.shift;
    if (has_fill && word == (std::uint64_t{1} << field.bits) - 1) return fill;
    if (scale == Scale::integer) return word + minimum;
    return field.nbytes == 4 ? decimal<float, std::uint32_t>(word)
                             : decimal<double, std::uint64_t>(word);
  }
};

// BlockPlanes describes what bitshuffle and Blosc store, once their blocks are decompressed: in
// each block, bit 0 of every element, then bit 1 and so on; or the same by bytes.
struct BlockPlanes {
  std::uint32_t element_nbytes = 0;
  // A block has this many elements. The last may be shorter.
  std::uint32_t block_size = 0;
  // This many elements are shuffled. The rest follow as they are.
  std::uint32_t shuffled_count = 0;
  // Unless this is set, both counts are multiples of 8.
  bool are_bytes = false;

  bool operator==(const BlockPlanes&) const = default;

  constexpr void read(const Byte* data, ElementPart part, Byte* out) const {
    if (part.element >= shuffled_count) {
      const Byte* from = data + part.element * element_nbytes + part.offset;
      for (std::uint32_t b = 0; b < part.nbytes; ++b) out[b] = from[b];
      return;
    }
    const std::uint32_t within = static_cast<std::uint32_t>(part.element) % block_size;
    const std::uint32_t first = static_cast<std::uint32_t>(part.element) - within;
    const std::uint32_t count = std::min(block_size, shuffled_count - first);
    if (are_bytes) {
      const std::uint32_t start = first * element_nbytes + part.offset * count + within;
      for (std::uint32_t b = 0; b < part.nbytes; ++b) out[b] = data[start + b * count];
      return;
    }
    const std::uint32_t row_nbytes = count / 8;
    std::uint32_t at = first * element_nbytes + 8 * part.offset * row_nbytes + within / 8;
    for (std::uint32_t b = 0; b < part.nbytes; ++b) {
      std::uint32_t byte = 0;
      for (std::uint32_t bit = 0; bit < 8; ++bit, at += row_nbytes) {
        byte |= (std::uint32_t{data[at]} >> within % 8 & 1U) << bit;
      }
      out[b] = static_cast<Byte>(byte);
    }
  }
};

// A BitLayout uses `planes` if their element size is not 0, and otherwise `packed`.
struct BitLayout {
  BlockPlanes planes{};
  PackedBits packed{};

  bool operator==(const BitLayout&) const = default;

  // Decodes one part into `out`. The part must lie within an element of the chunk.
  constexpr void read(const Byte* data, ElementPart part, Byte* out) const {
    if (planes.element_nbytes != 0) return planes.read(data, part, out);
    packed.read(data, part, out);
  }
};

}  // namespace slab
