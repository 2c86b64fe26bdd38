// Makes chunks as the LZ4, bitshuffle and Blosc filters store them, with their libraries' encoders.
#pragma once

#include "codec/known_filters.hpp"
#include "codec/lz4_jobs.hpp"
#include "support/testing.hpp"

namespace test {

struct Lz4Filter {
  std::uint16_t id;
  std::size_t element_nbytes;

  // Returns one of the filters that the build has.
  static Lz4Filter any(Random& random, std::size_t element_nbytes);

  [[nodiscard]] slab::Filter as_stored() const;

  // Adds the filter to a dataset's creation properties. That works with and without the filter's
  // plugin, but only for writing whole chunks.
  void add_to(hid_t creation) const;

  // Encodes in blocks of a random size, at a random level. It needs a build with LZ4.
  [[nodiscard]] ByteVector encode(Random& random, const ByteVector& data) const;

  // Decodes with the GPU's code, running the lanes in both orders. Returns none if it finds damage,
  // or leaves the chunk to the host.
  [[nodiscard]] std::optional<ByteVector> decode_as_team(const ByteVector& stored,
                                                         std::size_t nbytes) const;
};

// Returns true if the build has LZ4. Otherwise it calls skip(), and returns false.
bool has_lz4();

}  // namespace test
