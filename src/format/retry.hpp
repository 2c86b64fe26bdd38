// The system does not make a write atomic for readers, so beside a SWMR writer a block can be seen
// half written; its checksum then fails, and a moment later it holds.
#pragma once

#include <chrono>
#include <thread>

#include "base/error.hpp"
#include "base/fuzzing.hpp"

namespace slab {

inline constexpr std::chrono::milliseconds kLivePatience(1000);

// Returns read(), and tries again while that fails as "corrupt" or "truncated" and `patience`
// lasts. The patience is a time and not a count, so that nested retries do not multiply.
template <class Read>
auto retry_torn_read(std::chrono::milliseconds patience, const Read& read) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point deadline = Clock::now() + patience;
  for (std::chrono::microseconds pause(10);; pause *= 2) {
    try {
      return read();
    } catch (const Error& error) {
      const bool may_be_torn = error.cause() == Cause::corrupt || error.cause() == Cause::truncated;
      if (!may_be_torn || kIsFuzzing || Clock::now() + pause > deadline) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace slab
