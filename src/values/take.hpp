// Gathers a column from rows of several others, as `take` does in NumPy and Arrow.
#pragma once

#include <span>

#include "values/column.hpp"

namespace slab {

struct RowAddress {
  std::uint32_t source;
  std::uint32_t row;
};

inline constexpr Index kMaxBlockRows = 0xffffffff;

struct TakeSource {
  const Column* column;
  bool is_repeated = false;  // If this is true, its one row stands for every row.
};

// Returns a column of these rows, in this order. The sources must have this type, and lie in host
// memory.
Column take(const TypePtr& type, std::span<const TakeSource> sources,
            std::span<const RowAddress> rows);

// Makes null the rows whose bit is clear.
void apply_mask(Bytes mask, Column& column);

}  // namespace slab
