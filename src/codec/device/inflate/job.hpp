// An InflateJob is one stream to inflate, and an InflateStatus says what came of it.
#pragma once

#include <cstdint>

#include "base/bytes.hpp"

namespace slab {

inline constexpr std::size_t kInflateOutAlignment = 4;

// Neither buffer needs padding: no byte outside them is read or written.
struct InflateJob {
  const Byte* in;  // This is a zlib stream at any address. Other bytes may follow it.
  Byte* out;       // It must be a multiple of kInflateOutAlignment.
  std::uint32_t in_nbytes;
  std::uint32_t out_nbytes;  // The stream must decode to exactly this many bytes.
  bool has_fletcher32;       // The last 4 bytes of `in` are HDF5's checksum of the others.
};

// After any but `ok`, the job's output holds unspecified bytes.
enum class InflateStatus : std::uint8_t {
  ok,
  damaged,
  wrong_size,
  wrong_adler32,
  wrong_fletcher32,
};

}  // namespace slab
