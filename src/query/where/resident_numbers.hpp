// PartialHits an operand's numbers in the device chunk cache, so that a scan can test them where
// they lie.
#pragma once

#include <optional>
#include <vector>

#include "device/scan.hpp"
#include "query/table.hpp"
#include "read/destination.hpp"

namespace slab {

struct NumberRun {
  Interval ordinals;
  StridedNumbers numbers;
};
using NumberRuns = std::vector<NumberRun>;

// As visit_resident_tiles().
using TileVisitor = FunctionRef<bool(const Transfer&, Destination&)>;

// In the order of the selection, which is ascending and not empty. None if the numbers need a
// conversion, are not aligned, are not all there, or lie in so many runs that a copy is faster.
std::optional<NumberRuns> find_resident_numbers(const Dataset& dataset, const Operand& operand,
                                                const Space& space, TileVisitor visit_tiles);

}  // namespace slab
