#pragma once

#include <string>

namespace slab {

// A column by which a table is sorted. In either direction NaN comes last.
struct SortKey {
  std::string column;
  bool is_descending = false;
};

}  // namespace slab
