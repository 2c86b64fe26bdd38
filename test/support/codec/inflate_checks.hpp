// Checks what the GPU's inflater must do, whether the host or the GPU runs it.
#pragma once

#include "codec/device/inflate/job.hpp"
#include "support/testing.hpp"

namespace test {

struct StoredChunk {
  ByteVector bytes;
  std::size_t decoded_nbytes;
  bool has_fletcher32 = false;
  std::size_t misalignment = 0;  // Its address is to be so many bytes off alignment.
};

struct Inflated {
  slab::InflateStatus status;
  ByteVector data;
};

using Inflate = std::function<Inflated(const StoredChunk&)>;

Inflated inflate_on_host(const StoredChunk& chunk);

void check_sound_streams(const Inflate& inflate, int count, std::size_t max_nbytes);
void check_sizes_at_boundaries(const Inflate& inflate);
void check_longest_tokens(const Inflate& inflate);
void check_unusual_codes(const Inflate& inflate);
void check_statuses(const Inflate& inflate);
void check_fletcher32(const Inflate& inflate);
void check_damaged_streams(const Inflate& inflate, int count);

}  // namespace test
