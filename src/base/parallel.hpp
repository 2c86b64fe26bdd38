#pragma once

#include <algorithm>
#include <atomic>

#include "base/arithmetic.hpp"
#include "base/cpu_count.hpp"
#include "base/thread_pool.hpp"

namespace slab {

// How many threads `tasks` with this many bytes in all repay. `most` is 0 for the default.
inline int threads_for(std::uint64_t nbytes, std::size_t tasks, int most) {
  constexpr std::uint64_t kWorthAThreadNbytes = 128 * kKiB;
  const auto useful = std::min<std::uint64_t>({nbytes / kWorthAThreadNbytes, tasks, kMaxThreads});
  return useful <= 1 ? 1
                     : std::min(static_cast<int>(useful), most > 0 ? most : default_thread_count());
}

// Calls work(i, local) for every i below `count`, with a Local for each thread. A failure stops
// all.
template <class Local, class Work>
void for_each_task(std::size_t count, int threads, const Work& work) {
  std::atomic<std::size_t> next = 0;
  run_in_parallel(threads, [&](int /*worker*/) {
    Local local;
    try {
      for (std::size_t i = next++; i < count; i = next++) work(i, local);
    } catch (...) {
      next = count;
      throw;
    }
  });
}

}  // namespace slab
