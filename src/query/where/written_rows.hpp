// Wherever none of a condition's datasets has a written chunk, every element gets the same verdict.
// So a scan of a sparse table needs to visit only the written chunks, and one element besides.
#pragma once

#include <optional>

#include "query/condition/predicate.hpp"
#include "select/space.hpp"

namespace slab {

// A selection, parted by whether anything that the condition looks at has been written.
struct SparseSelection {
  Space written;
  bool others_are_hits;
};

// What a scan does with the hits. Listing the unwritten ones costs more than visiting their chunks.
enum class HitsAre : std::uint8_t { counted, listed };

// Returns none if it is better to scan all of `space`, whose selection must be ascending. Finding
// that out takes a few look-ups for a table that is mostly written, and never much more than the
// scan. The memory that it takes grows with the number of written chunks.
std::optional<SparseSelection> part_if_sparse(const TableAccess& now, const Predicate& predicate,
                                              const Space& space, HitsAre use);

// Returns a number that grows whenever more of the condition's datasets may have been written.
std::uint64_t count_changes(const TableAccess& now, const Predicate& predicate);

}  // namespace slab
