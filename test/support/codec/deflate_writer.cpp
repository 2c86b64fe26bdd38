#include "support/codec/deflate_writer.hpp"

#include <zlib.h>

#include <algorithm>

namespace test {
namespace {

struct RangeSymbol {
  std::uint32_t index;
  std::uint32_t extra;
  std::uint32_t extra_nbits;
};

// Lengths and distances are cut into ranges, which double in size after every `per_size`.
RangeSymbol range_of(std::uint32_t offset, std::uint32_t per_size) {
  for (std::uint32_t index = 0;; ++index) {
    const std::uint32_t nbits = std::max(index / per_size, 1U) - 1;
    if (offset < 1U << nbits) return {index, offset, nbits};
    offset -= 1U << nbits;
  }
}

}  // namespace

DeflateWriter::DeflateWriter(const ByteVector& literal_lengths, const ByteVector& distance_lengths)
    : literals_(codewords_of(literal_lengths)), distances_(codewords_of(distance_lengths)) {
  put_number(0b101, 3);  // The last block, and dynamic.
  put_number(static_cast<std::uint32_t>(literals_.size() - 257), 5);
  put_number(static_cast<std::uint32_t>(distances_.size() - 1), 5);
  put_number(19 - 4, 4);
  // Without runs, and with 4 bits for every length, each length is its own codeword.
  for (int place = 0; place < 19; ++place) put_number(place < 3 ? 0 : 4, 3);
  for (const std::uint8_t length : literal_lengths) put_codeword({length, 4});
  for (const std::uint8_t length : distance_lengths) put_codeword({length, 4});
}

void DeflateWriter::literal(std::uint8_t byte) {
  put_codeword(literals_.at(byte));
  data_.push_back(byte);
}

void DeflateWriter::match(std::uint32_t length, std::uint32_t distance) {
  const RangeSymbol length_symbol = range_of(length - 3, 4);
  put_codeword(literals_.at(257 + length_symbol.index));
  put_number(length_symbol.extra, length_symbol.extra_nbits);
  const RangeSymbol distance_symbol = range_of(distance - 1, 2);
  put_codeword(distances_.at(distance_symbol.index));
  put_number(distance_symbol.extra, distance_symbol.extra_nbits);
  for (std::uint32_t k = 0; k < length; ++k) {
    data_.push_back(distance <= data_.size() ? data_[data_.size() - distance] : std::uint8_t{0});
  }
}

ByteVector DeflateWriter::finish() {
  put_codeword(literals_.at(256));
  const uLong checksum = adler32_z(1, data_.data(), data_.size());
  for (const int shift : {24, 16, 8, 0}) {
    stream_.push_back(static_cast<std::uint8_t>(checksum >> shift));
  }
  return stream_;
}

std::vector<DeflateWriter::Codeword> DeflateWriter::codewords_of(const ByteVector& lengths) {
  std::vector<Codeword> codewords(lengths.size());
  for (std::uint32_t nbits = 1, next = 0; nbits <= 15; ++nbits, next *= 2) {
    for (std::size_t k = 0; k < lengths.size(); ++k) {
      if (lengths[k] == nbits) codewords[k] = {next++, nbits};
    }
  }
  return codewords;
}

void DeflateWriter::put_number(std::uint32_t value, std::uint32_t nbits) {
  for (std::uint32_t k = 0; k < nbits; ++k, ++nbits_) {
    if (nbits_ % 8 == 0) stream_.push_back(0);
    stream_.back() |= static_cast<std::uint8_t>((value >> k & 1) << nbits_ % 8);
  }
}

void DeflateWriter::put_codeword(Codeword codeword) {
  for (std::uint32_t k = codeword.nbits; k-- > 0;) put_number(codeword.bits >> k, 1);
}

ByteVector lopsided_code(Random& random, std::size_t count) {
  ByteVector lengths{0};
  while (lengths.size() < count) {  // Splits the longest codeword that can be split.
    const auto longest = std::ranges::max_element(lengths, {}, [](int n) { return n % 15; });
    const std::uint8_t length = ++*longest;
    lengths.push_back(length);
  }
  std::shuffle(lengths.begin(), lengths.end(), std::mt19937_64(random.bits()));
  return lengths;
}

}  // namespace test
