#pragma once

#include <map>
#include <mutex>

#include "base/function_ref.hpp"
#include "io/commit/range_set.hpp"
#include "io/commit/spill_store.hpp"

namespace slab {

// Writes that are held back from a file until the next commit. Reads and writes are safe for many
// threads.
class HeldPages {
 public:
  static constexpr std::size_t kPageNbytes = 4 * kKiB;

  // Borrows the file. The pages start out with its first `committed_nbytes`, and zeros after those.
  HeldPages(const WritableFile& file, std::uint64_t committed_nbytes)
      : file_(file), committed_nbytes_(committed_nbytes), store_(file) {}

  void write(std::uint64_t offset, Bytes bytes);

  // Overwrites the parts of `bytes`, which were read from `offset`, that are held.
  void overlay(std::uint64_t offset, MutableBytes bytes) const;

  // Visits all that has been written, and perhaps bytes between, in ascending order.
  void for_each(FunctionRef<void(std::uint64_t offset, Bytes)> visit) const;

  // Forgets these pages. No single write may have been the first to reach both one of them and a
  // page that stays.
  void drop(ByteRange pages);

 private:
  static constexpr std::size_t kMaxRunNbytes = 1 * kMiB;

  // A run is whole pages that one write reached first.
  struct Run {
    SpillStore::Room room;
    mutable ByteRange written;  // Outside this range of the file, it has the file's own bytes.
  };
  using Runs = std::map<std::uint64_t, Run>;  // The keys are their offsets.

  // Returns the first run that ends past `offset`.
  [[nodiscard]] Runs::const_iterator first_reaching(std::uint64_t offset) const;

  // The result holds `bytes` from `offset` on, and the file's own around them.
  Run new_run(ByteRange pages, std::uint64_t offset, Bytes bytes);

  const WritableFile& file_;
  std::uint64_t committed_nbytes_;
  mutable std::mutex mutex_;
  SpillStore store_;
  Runs runs_;
};

}  // namespace slab
