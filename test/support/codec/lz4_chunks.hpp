// Makes chunks as the LZ4 and bitshuffle filters store them, with liblz4's encoders.
#pragma once

#include "codec/lz4_jobs.hpp"
#include "support/testing.hpp"

namespace test {

struct Lz4Filter {
  bool is_bitshuffle;
  std::size_t element_nbytes;

  // Adds the filter to a dataset's creation properties. That works with and without the filter's
  // plugin, but only for writing whole chunks.
  void add_to(hid_t creation) const;

  // Encodes in blocks of a random size, at a random level. It needs a build with LZ4.
  [[nodiscard]] ByteVector encode(Random& random, const ByteVector& data) const;

  // Decodes with the GPU's code, running the lanes in both orders. Returns none if it finds damage.
  [[nodiscard]] std::optional<ByteVector> decode_as_team(const ByteVector& stored,
                                                         std::size_t nbytes) const;
};

// Returns true if the build has LZ4. Otherwise it calls skip(), and returns false.
bool has_lz4();

}  // namespace test
