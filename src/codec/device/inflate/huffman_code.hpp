// A team builds a canonical Huffman code (RFC 1951, section 3.2.2), and its lanes then read it.
//
// Pad every codeword with zeros to 15 bits, and read it as a number. In a canonical code these
// numbers rise with the length, so each length owns one interval of them. With the lengths
// A 2, B 1, C 3, D 3, and 3 bits in place of 15:
//
//     length      1        2        3
//     codewords   B = 0    A = 10   C = 110, D = 111
//     interval    [0, 4)   [4, 6)   [6, 8)
//
// The bits 101 are 5, which lies in the interval of length 2, at its first codeword: A. A table
// holds the answer of this search for all short codewords.
#pragma once

#include "codec/device/inflate/alphabets.hpp"

namespace slab::inflation {

template <class Alphabet>
class HuffmanCode {
 public:
  // `lengths` has one entry, at most 15, for each of the first `count` symbols. Returns whether
  // they form a code. Like zlib, accepts no gaps unless the code is empty or a single bit.
  template <class Team>
  [[nodiscard]] H5SLAB_TEAM_CODE bool build(const Team& team, const std::uint8_t* lengths,
                                            std::uint32_t count) {
    team.each([&](std::uint32_t length) {
      if (length < 1 || length > kMaxLength) return;
      ends_[length].rank = count_equal(lengths, count, length);
    });
    if (!team.ask(0, [&] { return lay_out_intervals(); })) return false;

    team.each([&](std::uint32_t lane) {
      H5SLAB_UNROLL(1)
      for (std::uint32_t k = lane; k < count; k += kLanes) place_symbol(lengths, k);
    });
    team.each([&](std::uint32_t lane) {
      H5SLAB_UNROLL(1)
      for (std::uint32_t bits = lane; bits < kTableSize; bits += kLanes) {
        table_[bits] = search(bits, 1, Alphabet::kTableBits, Symbol::Kind::too_long);
      }
    });
    return true;
  }

  // Returns the symbol whose codeword starts `bits`.
  [[nodiscard]] H5SLAB_TEAM_CODE Symbol decode(std::uint32_t bits) const {
    const Symbol symbol = look_up(bits);
    if (!symbol.is(Symbol::Kind::too_long)) return symbol;
    return search(bits, Alphabet::kTableBits + 1, kMaxLength, Symbol::Kind::invalid);
  }

  // Does the same without a branch, but may return `too_long`.
  [[nodiscard]] H5SLAB_TEAM_CODE Symbol look_up(std::uint32_t bits) const {
    return table_[bits % kTableSize];
  }

 private:
  static constexpr std::uint32_t kMaxLength = 15;
  static constexpr std::uint32_t kTableSize = 1 << Alphabet::kTableBits;

  // An End says where a length's interval ends, among the padded codewords and in `sorted_`.
  struct End {
    std::uint32_t padded;
    std::uint32_t rank;
  };

  H5SLAB_TEAM_CODE static std::uint32_t count_equal(const std::uint8_t* lengths,
                                                    std::uint32_t count, std::uint32_t length) {
    std::uint32_t found = 0;
    H5SLAB_UNROLL(8)
    for (std::uint32_t k = 0; k < count; ++k) found += lengths[k] == length ? 1 : 0;
    return found;
  }

  // On entry, each `rank` is the number of codewords of that length.
  H5SLAB_TEAM_CODE bool lay_out_intervals() {
    End end{0, 0};
    ends_[0] = end;
    H5SLAB_UNROLL(1)
    for (std::uint32_t length = 1; length <= kMaxLength; ++length) {
      const std::uint32_t count = ends_[length].rank;
      end = {end.padded + (count << (kMaxLength - length)), end.rank + count};
      ends_[length] = end;
    }
    const bool is_trivial = end.rank <= 1 && end.rank == ends_[1].rank;
    return end.padded == 1U << kMaxLength || (Alphabet::kMayBeTrivial && is_trivial);
  }

  H5SLAB_TEAM_CODE void place_symbol(const std::uint8_t* lengths, std::uint32_t index) {
    const std::uint32_t length = lengths[index];
    if (length == 0) return;
    Symbol symbol = Alphabet::symbol(index);
    symbol.set_codeword_nbits(length);
    sorted_[ends_[length - 1].rank + count_equal(lengths, index, length)] = symbol;
  }

  [[nodiscard]] H5SLAB_TEAM_CODE Symbol search(std::uint32_t bits, std::uint32_t shortest,
                                               std::uint32_t longest,
                                               Symbol::Kind otherwise) const {
    const std::uint32_t padded = reverse_bits(bits) >> (32 - kMaxLength);
    if (padded >= ends_[longest].padded) return Symbol(otherwise);
    std::uint32_t length = shortest;
    H5SLAB_UNROLL()
    for (std::uint32_t k = shortest; k < longest; ++k) length += padded >= ends_[k].padded ? 1 : 0;
    const End start = ends_[length - 1];
    return sorted_[start.rank + ((padded - start.padded) >> (kMaxLength - length))];
  }

  std::array<Symbol, kTableSize> table_;
  std::array<Symbol, Alphabet::kSize> sorted_;  // They are in the order of their codewords.
  std::array<End, kMaxLength + 1> ends_;
};

}  // namespace slab::inflation
