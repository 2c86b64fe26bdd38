// The pipeline of `where`. It is a read whose output tests the elements, and keeps only the hits:
//
//     piece ─ judge by the index ─▶ fetch, decode ─▶ learn ─▶ test ─▶ pick the hits
//
// If the operands lie in several datasets, the one with the longest tiles leads: its pieces are the
// units, and the others supply the same rows.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "query/condition/predicate.hpp"
#include "query/where/hits.hpp"
#include "query/where/minmax_index.hpp"
#include "read/read.hpp"

namespace slab {

struct ScanCounts {
  Index hits = 0;
  std::uint64_t tiles_touched = 0;
  std::uint64_t tiles_read = 0;
  int threads = 1;

  // Takes in another worker's counts, or those of a later part of the scan.
  void include(const ScanCounts& other);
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

// Without `hits` it only counts. Progress counts selected elements.
ScanCounts scan(const ScanRequest& request, const ReadOptions& options, Hits* hits);

}  // namespace slab
