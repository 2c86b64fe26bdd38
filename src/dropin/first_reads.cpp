#include "dropin/first_reads.hpp"

#include <chrono>

#include "io/file_watch.hpp"

namespace slab::hdf5 {

void FirstReads::note_newest(Hid dataset) const {
  constexpr std::size_t kMostTimes = 1024;
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  if (state.times.empty()) state.times.emplace(newest_, 0);  // A fork has lost the earlier ones.
  state.times.emplace(dataset, file_clock_now() - 1);        // That clock moves in ticks.
  newest_ = state.times.rbegin()->first;
  if (state.times.size() <= kMostTimes) return;
  const std::int64_t oldest = state.times.extract(state.times.begin()).mapped();
  state.times.begin()->second = oldest;
}

std::int64_t FirstReads::time_of(Hid dataset) const {
  if (dataset > newest_) {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  }
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  const auto found = state.times.lower_bound(dataset);
  return found != state.times.end() ? found->second : 0;
}

}  // namespace slab::hdf5
