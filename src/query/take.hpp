// Gathers a column from rows of several others.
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
  bool is_repeated = false;  // Its one row stands for any.
};

// The sources have this type.
Column take(const TypePtr& type, std::span<const TakeSource> sources,
            std::span<const RowAddress> rows);

// Makes null the rows whose bit is clear.
void apply_mask(Bytes mask, Column& column);

}  // namespace slab
