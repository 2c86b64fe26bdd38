// A maximum that threads or processes keep together.
#pragma once

#include <atomic>
#include <cstdint>

namespace slab {

inline void raise_to(std::atomic<std::uint64_t>& value, std::uint64_t least) {
  std::uint64_t seen = value;
  while (seen < least && !value.compare_exchange_weak(seen, least)) {
  }
}

}  // namespace slab
