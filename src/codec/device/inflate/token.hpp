// A block with Huffman codes is a sequence of tokens (RFC 1951, section 3.2.5).
#pragma once

#include "codec/device/inflate/block_codes.hpp"

namespace slab::inflation {

struct Token {
  enum class Kind : std::uint8_t { literal, match, end_of_block, invalid };

  Kind kind;
  std::uint32_t nbits;
  std::uint32_t nbytes;  // The token gives this many bytes of output.
  std::uint32_t value;   // This is a literal's byte, or a match's distance.
};

H5SLAB_TEAM_CODE Token read_token(const StagedInput& stage, const BlockCodes& codes,
                                  std::uint32_t bit) {
  const std::uint32_t bits = stage.peek(bit);
  const Symbol symbol = codes.literals().decode(bits);
  if (symbol.is(Symbol::Kind::literal)) {
    return {Token::Kind::literal, symbol.nbits(), 1, symbol.base()};
  }

  const std::uint32_t distance_bits = stage.peek(bit + symbol.nbits());
  const Symbol distance = codes.distances().decode(distance_bits);
  if (symbol.is(Symbol::Kind::length) && distance.is(Symbol::Kind::number)) {
    return {Token::Kind::match, symbol.nbits() + distance.nbits(), symbol.value(bits),
            distance.value(distance_bits)};
  }
  const bool ends = symbol.is(Symbol::Kind::end_of_block);
  return {ends ? Token::Kind::end_of_block : Token::Kind::invalid, symbol.nbits(), 0, 0};
}

}  // namespace slab::inflation
