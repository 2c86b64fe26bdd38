// What a scan is asked, and what it counts.
#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "query/condition/predicate.hpp"
#include "query/where/hits.hpp"
#include "query/where/minmax_index.hpp"

namespace slab {

struct ScanCounts {
  Index hits = 0;
  std::uint64_t tiles_touched = 0;
  std::uint64_t tiles_read = 0;
  int threads = 1;

  // Takes in another worker's counts, or those of a later part of the scan.
  void include(const ScanCounts& other) {
    hits += other.hits;
    tiles_touched += other.tiles_touched;
    tiles_read += other.tiles_read;
    threads = std::max(threads, other.threads);
  }
};

// It borrows everything.
struct ScanRequest {
  const TableAccess& table;
  const Predicate& predicate;
  std::span<const std::shared_ptr<const MinMaxIndex>> indexes;  // Each operand has one, or null.
  const Space& space;  // Its selection is ascending, and not Nothing.

  // These are wanted of each hit, and come from datasets that have an operand. The types have a
  // fixed size.
  std::span<const Projection> picks{};
};

}  // namespace slab
