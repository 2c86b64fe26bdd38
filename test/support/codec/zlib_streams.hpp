// Makes random zlib streams, sound and damaged.
#pragma once

#include <optional>

#include "support/testing.hpp"

namespace test {

// Returns stretches of noise, skewed bytes, runs, repeats and counters.
ByteVector varied_data(Random& random, std::size_t nbytes);

ByteVector compress_with_zlib(const ByteVector& data, int level);

// What precedes the tail is stored, which makes a long stream quickly.
ByteVector compress_only_tail(const ByteVector& data, std::size_t tail_nbytes);

// Compresses with zlib or libdeflate, at a random level. zlib also varies its strategy, its memory
// and its flushes.
ByteVector compress_somehow(Random& random, const ByteVector& data);

// Flips bits, overwrites or removes bytes, or cuts the stream short.
void damage(Random& random, ByteVector& stream);

// Returns none unless zlib finds the stream sound and of exactly this size.
std::optional<ByteVector> inflate_with_zlib(const ByteVector& stream, std::size_t nbytes);

}  // namespace test
