// Writes zlib streams token by token, to reach what no compressor produces.
#pragma once

#include "support/testing.hpp"

namespace test {

class DeflateWriter {
 public:
  // Starts the stream's only block, with these codeword lengths.
  DeflateWriter(const ByteVector& literal_lengths, const ByteVector& distance_lengths);

  void literal(std::uint8_t byte);

  // What a match would copy from before the start counts as zeros.
  void match(std::uint32_t length, std::uint32_t distance);

  [[nodiscard]] const ByteVector& data() const { return data_; }
  [[nodiscard]] ByteVector finish();

 private:
  struct Codeword {
    std::uint32_t bits;
    std::uint32_t nbits;
  };

  static std::vector<Codeword> codewords_of(const ByteVector& lengths);
  void put_number(std::uint32_t value, std::uint32_t nbits);
  void put_codeword(Codeword codeword);

  std::vector<Codeword> literals_;
  std::vector<Codeword> distances_;
  ByteVector data_;
  ByteVector stream_{0x78, 0x01};
  std::size_t nbits_ = 16;
};

// Returns the codeword lengths of a complete code for `count` symbols, in random order. Half its
// codewords or more have 15 bits.
ByteVector lopsided_code(Random& random, std::size_t count);

}  // namespace test
