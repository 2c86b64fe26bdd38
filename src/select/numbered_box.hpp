#pragma once

#include <vector>

#include "select/slice.hpp"

namespace slab {

// A forward slice whose coordinates each add something to an ordinal.
struct NumberedSlice {
  Slice slice;
  Index block_step;   // The ordinal changes by this from one block to the next.
  Index within_step;  // It changes by this from one coordinate of a block to the next.

  // Numbers the coordinates `step` apart, from 0.
  static NumberedSlice evenly(Slice slice, Index step) {
    slice.reversed = false;
    return {slice, slice.block * step, step};
  }

  // Returns what the `i`th smallest coordinate adds.
  [[nodiscard]] Index ordinal_at(Index i) const {
    return slice.block == 1 ? i * block_step
                            : i / slice.block * block_step + i % slice.block * within_step;
  }

  // Returns what a coordinate of the slice adds.
  [[nodiscard]] Index ordinal_of(Index coordinate) const {
    return ordinal_at(slice.count_below(coordinate));
  }
};

// A regular hyperslab whose elements have ordinals of their own: `origin`, plus what each of their
// coordinates adds. So it can stand for a part of a larger selection.
struct NumberedBox {
  Index origin = 0;
  std::vector<NumberedSlice> axes{};

  [[nodiscard]] Index size() const {
    Index count = 1;
    for (const NumberedSlice& axis : axes) count *= axis.slice.size();
    return count;
  }
};

}  // namespace slab
