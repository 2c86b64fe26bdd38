#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "base/per_process.hpp"
#include "dropin/hdf5_api.hpp"

namespace slab::hdf5 {

// FirstReads dates the first read of each of libhdf5's datasets, and errs on the early side. Their
// identifiers ascend, so all but the newest one's first read cost only a comparison. Many threads
// may call it at once.
class FirstReads {
 public:
  // Call this before libhdf5 gets a read, or after we have served one.
  void note(Hid dataset) const {
    if (dataset > newest_.load(std::memory_order_relaxed)) note_newest(dataset);
  }

  // A file that has changed since that read has a later time than this. If there has been none, it
  // is the present. It is in nanoseconds since 1970.
  [[nodiscard]] std::int64_t time_of(Hid dataset) const;

 private:
  struct State {
    std::mutex mutex;
    std::map<Hid, std::int64_t> times;  // Each also stands for those since the key before it.
  };

  void note_newest(Hid dataset) const;

  PerProcess<State> state_;
  mutable std::atomic<Hid> newest_ = 0;
};

}  // namespace slab::hdf5
