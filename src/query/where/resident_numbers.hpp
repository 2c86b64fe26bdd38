// Finds an operand's numbers in the device chunk cache, so that a scan can test them where
// they lie.
#pragma once

#include <optional>
#include <vector>

#include "device/scan.hpp"
#include "query/table.hpp"
#include "read/buffer_output.hpp"

namespace slab {

// The numbers of consecutive ordinals, in device memory.
struct NumberRun {
  Interval ordinals;
  StridedNumbers numbers;
};
using NumberRuns = std::vector<NumberRun>;

// Such a function does what visit_resident_tiles() does.
using TileVisitor = FunctionRef<bool(const Transfer&, BufferOutput&)>;

// Returns runs in the order of the selection, which must be ascending and not empty. Returns none
// if the numbers need a conversion, are not aligned, are not all there, or lie in so many runs that
// a copy is faster.
std::optional<NumberRuns> find_resident_numbers(const Dataset& dataset, const Operand& operand,
                                                const Space& space, TileVisitor visit_tiles);

}  // namespace slab
