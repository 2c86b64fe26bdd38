// RFC 1951, section 3.2.2, says how the lengths of its codewords define a Huffman code.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "codec/inflate/machine.hpp"

namespace slab::interleaved {

inline constexpr std::uint32_t kMaxCodewordNbits = 15;
inline constexpr std::uint32_t kMaxTableBits = 10;

// A stream holds a codeword's highest bit first, so a table's index is the codeword reversed.
inline constexpr auto kReversed = [] {
  std::array<std::uint16_t, 1 << kMaxTableBits> reversed{};
  for (std::size_t i = 1; i < reversed.size(); ++i) {
    reversed[i] = static_cast<std::uint16_t>(reversed[i / 2] / 2 | i % 2 << (kMaxTableBits - 1));
  }
  return reversed;
}();

enum class Coverage : std::uint8_t {
  complete,
  trivial,  // The code is empty, or has one codeword of one bit.
  damaged,
};

// It files symbols by their codewords' lengths as they come, which saves counting and sorting them.
template <std::size_t SymbolCount>
class CanonicalCode {
 public:
  struct Found {
    std::uint32_t symbol;
    std::uint32_t nbits;
  };

  void clear() { counts_ = {}; }

  // Symbols must rise, and be less than SymbolCount. One of no bits is not in the code.
  void add(std::uint32_t symbol, std::uint32_t nbits) {
    symbols_[nbits][counts_[nbits]++] = static_cast<std::uint16_t>(symbol);
  }

  // Assigns the codewords. The members below require this, and a code that is not damaged.
  [[nodiscard]] Coverage finish() {
    std::uint32_t next = 0;
    for (std::uint32_t nbits = 1; nbits <= kMaxCodewordNbits; ++nbits) {
      firsts_[nbits] = 2 * next;
      next = 2 * next + counts_[nbits];
    }
    if (next == 1U << kMaxCodewordNbits) return Coverage::complete;
    const bool is_trivial = counts_[1] <= 1 && next == firsts_[2] << (kMaxCodewordNbits - 2);
    return is_trivial ? Coverage::trivial : Coverage::damaged;
  }

  [[nodiscard]] std::span<const std::uint16_t> symbols_of(std::uint32_t nbits) const {
    return {symbols_[nbits].data(), counts_[nbits]};
  }

  // Returns the bits by which a stream spells symbols_of(nbits)[i], which must fit in a table.
  [[nodiscard]] std::uint32_t index_of(std::uint32_t nbits, std::size_t i) const {
    return kReversed[(firsts_[nbits] + i) << (kMaxTableBits - nbits)];
  }

  // Gives each index Entry::of() the codeword that it starts with, or else Entry::none().
  template <std::uint32_t TableBits, class Entry>
  H5SLAB_INFLATE_STEP void fill(Entry* table) const {
    static_assert(TableBits <= kMaxTableBits);
    table[0] = Entry::none();
#pragma GCC unroll 10
    for (std::uint32_t nbits = 1; nbits <= TableBits; ++nbits) {
      std::memcpy(table + (1U << nbits) / 2, table, (sizeof(Entry) << nbits) / 2);
      const std::span<const std::uint16_t> symbols = symbols_of(nbits);
      for (std::size_t i = 0; i < symbols.size(); ++i) {
        table[index_of(nbits, i)] = Entry::of(symbols[i], nbits);
      }
    }
  }

  // Looks for a codeword that is too long for the table.
  [[nodiscard]] std::optional<Found> find_long(std::uint64_t bits, std::uint32_t table_bits) const {
    const std::uint32_t word = std::uint32_t{kReversed[bits % kReversed.size()]} << kMaxTableBits |
                               kReversed[(bits >> kMaxTableBits) % kReversed.size()];
    for (std::uint32_t nbits = table_bits + 1; nbits <= kMaxCodewordNbits; ++nbits) {
      const std::uint32_t i = (word >> (2 * kMaxTableBits - nbits)) - firsts_[nbits];
      if (i < counts_[nbits]) return Found{symbols_[nbits][i], nbits};
    }
    return std::nullopt;
  }

 private:
  template <class T>
  using ByLength = std::array<T, kMaxCodewordNbits + 1>;

  ByLength<std::uint32_t> counts_;
  ByLength<std::uint32_t> firsts_;
  ByLength<std::array<std::uint16_t, SymbolCount>> symbols_;
};

}  // namespace slab::interleaved
