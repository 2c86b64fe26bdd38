#pragma once

#include <atomic>
#include <memory>

#include "base/cache_set.hpp"
#include "format/container.hpp"

namespace slab {

// A snapshot is one state of a file: its bytes, with everything that has been cached from them. All
// handles that come from one File share its snapshot. It is safe for many threads.
//
// libhdf5 reuses addresses, so nothing that was cached survives an edit. A writer's File therefore
// moves on to a new snapshot, and the caches go with the old one.
class Snapshot {
 public:
  // Fails unless the bytes are an HDF5 file.
  Snapshot(std::shared_ptr<const ByteSource> bytes, const Limits& limits, std::uint64_t version)
      : container_(std::move(bytes), limits), first_version_(version) {}

  [[nodiscard]] const Container& container() const { return container_; }
  [[nodiscard]] const CacheSet& caches() const { return caches_; }

  // Two states of one File have different versions, so what is kept elsewhere can tell its age.
  [[nodiscard]] std::uint64_t version() const { return first_version_ + refresh_count_.load(); }

  // Forgets what was read, for a file that another program has changed in place. Such a change has
  // no commit to pin, so reads that are under way go on with the same snapshot.
  void refresh() const {
    container_.refresh();
    ++refresh_count_;
    caches_.clear();
  }
  [[nodiscard]] bool was_refreshed() const { return refresh_count_.load() > 0; }

 private:
  Container container_;
  CacheSet caches_;
  std::uint64_t first_version_;
  mutable std::atomic<std::uint64_t> refresh_count_ = 0;
};

}  // namespace slab
