// These are the entries of the decoding tables. RFC 1951, section 3.2.5, gives their meaning.
#pragma once

#include <array>

#include "codec/inflate/machine.hpp"

namespace slab::interleaved {

inline constexpr std::uint32_t kEndOfBlock = 256;
inline constexpr std::uint32_t kMaxMatchLength = 258;

// A symbol stands for its base plus the extra bits that follow it. An invalid one has the base 0.
struct NumberRange {
  std::uint16_t base;
  std::uint16_t extra_nbits;
};

// The index is the symbol less kEndOfBlock.
inline constexpr auto kLengthRanges = [] {
  std::array<NumberRange, 32> ranges{};
  for (std::uint32_t i = 0, base = 3; i < 28; base += 1U << ranges[++i].extra_nbits) {
    ranges[i + 1] = {static_cast<std::uint16_t>(base),
                     static_cast<std::uint16_t>(i < 4 ? 0 : i / 4 - 1)};
  }
  ranges[29] = {kMaxMatchLength, 0};
  return ranges;
}();

inline constexpr auto kDistanceRanges = [] {
  std::array<NumberRange, 32> ranges{};
  for (std::uint32_t i = 0, base = 1; i < 30; base += 1U << ranges[i++].extra_nbits) {
    ranges[i] = {static_cast<std::uint16_t>(base),
                 static_cast<std::uint16_t>(i < 2 ? 0 : i / 2 - 1)};
  }
  return ranges;
}();

// An entry for a literal, a match's length or the end of a block. Only a literal has anything in
// the low 9 bits. So a loop that takes every entry for a literal stands still at any other, and the
// sum of a few entries tells how far it came.
struct TokenEntry {
  static constexpr std::uint32_t kIsLiteral = 1 << 6;
  static constexpr std::size_t kValueOffset = 3;  // The value is this byte of the entry.

  // This length stands for any token that one vector's copy does not serve.
  static constexpr std::uint32_t kUnusual = 127;

  std::uint32_t word;

  // The codeword is too long for the table, or there is none.
  static constexpr TokenEntry none() { return {kUnusual << 9}; }

  // The bits include the extra ones.
  static constexpr TokenEntry short_match(std::uint32_t length, std::uint32_t nbits) {
    return {length << 9 | nbits << 16};
  }

  // A length with extra bits counts as unusual here.
  static TokenEntry of(std::uint32_t symbol, std::uint32_t nbits) {
    static constexpr auto kWords = [] {
      std::array<std::uint32_t, kEndOfBlock + kLengthRanges.size()> words{};
      for (std::uint32_t i = 0; i < kEndOfBlock; ++i) words[i] = i << 24 | 1 << 9 | kIsLiteral;
      for (std::uint32_t i = 0; i < kLengthRanges.size(); ++i) {
        const bool is_usual = i >= 1 && i <= 8;
        words[kEndOfBlock + i] = i << 24 | (is_usual ? kLengthRanges[i].base : kUnusual) << 9;
      }
      return words;
    }();
    return {kWords[symbol] | nbits << 16 | (symbol < kEndOfBlock ? nbits : 0)};
  }

  [[nodiscard]] bool is_literal() const { return (word & kIsLiteral) != 0; }
  [[nodiscard]] std::uint32_t literal_nbits() const { return word % 64; }
  [[nodiscard]] std::uint32_t literal_count() const { return word / 64 % 8; }
  [[nodiscard]] std::uint32_t length() const { return word >> 9 & 127; }
  [[nodiscard]] std::uint32_t nbits() const { return word >> 16 & 255; }

  // Returns a literal, or an unusual token's symbol less kEndOfBlock.
  [[nodiscard]] Byte value() const { return static_cast<Byte>(word >> 24); }
};

struct DistanceEntry {
  std::uint32_t word;

  // The codeword is too long for the table, or there is none. It gives the distance 0.
  static constexpr DistanceEntry none() { return {0}; }

  // It gives the distance 1, and takes no bits.
  static constexpr DistanceEntry for_literal() { return {1 << 16}; }

  // An invalid symbol gives the distance 0.
  static constexpr DistanceEntry of(std::uint32_t symbol, std::uint32_t nbits) {
    const NumberRange range = kDistanceRanges[symbol];
    return {std::uint32_t{range.base} << 16 | nbits << 8 | (nbits + range.extra_nbits)};
  }

  // Returns the size of the codeword and its extra bits.
  [[nodiscard]] std::uint32_t nbits() const { return word % 256; }

  // `bits` start with the codeword.
  [[nodiscard]] H5SLAB_INFLATE_STEP std::size_t distance(std::uint64_t bits) const {
    return (word >> 16) + (low_bits(bits, nbits()) >> (word >> 8) % 64);
  }
};

}  // namespace slab::interleaved
