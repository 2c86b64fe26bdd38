// RFC 1951, sections 3.2.5 to 3.2.7, says what the symbols of deflate's three alphabets mean.
#pragma once

#include "codec/device/inflate/bits.hpp"

namespace slab::inflation {

// A Symbol holds a symbol's meaning and the size of its codeword, in one word so that one load
// fetches them.
class Symbol {
 public:
  // The two low bits of a kind are the flags of its summary.
  enum class Kind : std::uint8_t {
    literal = 0b0000,  // Stands for its base.
    number = 0b0100,   // Stands for its base plus the extra bits that follow the codeword.
    length = 0b0001,   // Stands for a number, which a distance follows.
    end_of_block = 0b0010,
    invalid = 0b0110,
    too_long = 0b1010,  // Marks a table's index that is only the start of a codeword.
  };

  static constexpr std::uint32_t kHasDistance = 0x40;
  static constexpr std::uint32_t kIsRare = 0x80;

  Symbol() = default;
  H5SLAB_TEAM_CODE explicit Symbol(Kind kind, std::uint32_t base = 0, std::uint32_t extra_nbits = 0)
      : word_(base << 16 | static_cast<std::uint32_t>(kind) << 6 | extra_nbits) {}

  H5SLAB_TEAM_CODE void set_codeword_nbits(std::uint32_t nbits) { word_ += nbits << 12 | nbits; }

  [[nodiscard]] H5SLAB_TEAM_CODE bool is(Kind kind) const {
    return (word_ & 0xf << 6) == static_cast<std::uint32_t>(kind) << 6;
  }
  [[nodiscard]] H5SLAB_TEAM_CODE std::uint32_t base() const { return word_ >> 16; }

  // Returns the size of the codeword and its extra bits.
  [[nodiscard]] H5SLAB_TEAM_CODE std::uint32_t nbits() const { return word_ % 32; }

  // Returns nbits() and the two flags. Those of a length and its distance add up to that of the
  // match.
  [[nodiscard]] H5SLAB_TEAM_CODE std::uint32_t summary() const { return word_ % 256; }

  // Returns the base plus the extra bits. `bits` start with the codeword.
  [[nodiscard]] H5SLAB_TEAM_CODE std::uint32_t value(std::uint32_t bits) const {
    return base() + (low_bits(bits, nbits()) >> (word_ >> 12 & 0xf));
  }

 private:
  std::uint32_t word_;
};

// This alphabet has the literals, the end of a block, and the lengths of matches.
struct LiteralAlphabet {
  static constexpr std::uint32_t kSize = 288;
  static constexpr std::uint32_t kValidSize = 286;
  static constexpr std::uint32_t kTableBits = 10;
  static constexpr bool kMayBeTrivial = true;

  H5SLAB_TEAM_CODE static Symbol symbol(std::uint32_t index) {
    if (index < 256) return Symbol(Symbol::Kind::literal, index);
    if (index == 256) return Symbol(Symbol::Kind::end_of_block);
    if (index >= kValidSize) return Symbol(Symbol::Kind::invalid);
    if (index == 285) return Symbol(Symbol::Kind::length, 258);
    const std::uint32_t rank = index - 257;
    if (rank < 4) return Symbol(Symbol::Kind::length, 3 + rank);
    const std::uint32_t extra_nbits = rank / 4 - 1;
    return Symbol(Symbol::Kind::length, 3 + ((4 + rank % 4) << extra_nbits), extra_nbits);
  }

  H5SLAB_TEAM_CODE static std::uint8_t fixed_length(std::uint32_t index) {
    if (index < 144 || index >= 280) return 8;
    return index < 256 ? 9 : 7;
  }
};

struct DistanceAlphabet {
  static constexpr std::uint32_t kSize = 32;
  static constexpr std::uint32_t kValidSize = 30;
  static constexpr std::uint32_t kTableBits = 9;
  static constexpr bool kMayBeTrivial = true;
  static constexpr std::uint8_t kFixedLength = 5;

  H5SLAB_TEAM_CODE static Symbol symbol(std::uint32_t index) {
    if (index >= kValidSize) return Symbol(Symbol::Kind::invalid);
    if (index < 2) return Symbol(Symbol::Kind::number, 1 + index);
    const std::uint32_t extra_nbits = index / 2 - 1;
    return Symbol(Symbol::Kind::number, 1 + ((2 + index % 2) << extra_nbits), extra_nbits);
  }
};

// This alphabet spells the codeword lengths of the other two. A literal is one length, and a number
// is a run.
struct HeaderAlphabet {
  static constexpr std::uint32_t kSize = 19;
  static constexpr std::uint32_t kTableBits = 7;
  static constexpr bool kMayBeTrivial = false;

  // This is added to the size of a run that repeats the previous length. Other runs are of zeros.
  static constexpr std::uint32_t kRepeats = 256;

  H5SLAB_TEAM_CODE static Symbol symbol(std::uint32_t index) {
    if (index < 16) return Symbol(Symbol::Kind::literal, index);
    if (index == 16) return Symbol(Symbol::Kind::number, kRepeats + 3, 2);
    return index == 17 ? Symbol(Symbol::Kind::number, 3, 3) : Symbol(Symbol::Kind::number, 11, 7);
  }

  // A header lists this alphabet's own lengths in the order 16, 17, 18, 0, 8, 7, 9, 6, ... 1, 15.
  H5SLAB_TEAM_CODE static std::uint32_t listed_at(std::uint32_t place) {
    if (place < 4) return (16 + place) % kSize;
    return place % 2 == 0 ? 6 + place / 2 : 9 - place / 2;
  }
};

}  // namespace slab::inflation
