#pragma once

#include "select/space.hpp"

namespace slab {

// Returns a space that selects these rows of a 1-D extent. There must be at least one row.
inline Space space_of_rows(const Extent& extent, Interval rows) {
  Space space(extent);
  space.select(Product{{Slice::range(rows.begin, rows.size())}});
  return space;
}

}  // namespace slab
