// Chunks as the LZ4 and bitshuffle filters store them, from liblz4's encoders.
#pragma once

#include "codec/lz4_jobs.hpp"
#include "support/testing.hpp"

namespace test {

struct Lz4Filter {
  bool is_bitshuffle;
  std::size_t element_nbytes;

  // It works with and without the filter's plugin, but only for writing whole chunks.
  void add_to(hid_t creation) const;

  // In blocks of any size, and at any level. Needs a build with LZ4.
  [[nodiscard]] ByteVector encode(Random& random, const ByteVector& data) const;

  // By the GPU's code, with the lanes in both orders. None if it finds damage.
  [[nodiscard]] std::optional<ByteVector> decode_as_team(const ByteVector& stored,
                                                         std::size_t nbytes) const;
};

// False after a call to skip().
bool has_lz4();

}  // namespace test
