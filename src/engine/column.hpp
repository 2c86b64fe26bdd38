#pragma once

#include <vector>

#include "types/datatype.hpp"

namespace slab {

// Values in Arrow's layout.
//
//     variable string   offsets into data; validity
//     variable list     offsets into one child
//     compound          a child for each field
//     array             one child, with the items of all elements in row-major order
//     any other type    data
struct Column {
  TypePtr type;
  Index count = 0;
  Buffer data{};
  Buffer offsets{};   // count + 1 of Index.
  Buffer validity{};  // A bit for each element, the lowest first. Empty if none is null.
  Index null_count = 0;
  std::vector<Column> children{};

  [[nodiscard]] std::span<Index> offset_span() {
    return {reinterpret_cast<Index*>(offsets.data()), offsets.size() / sizeof(Index)};
  }
  [[nodiscard]] std::span<const Index> offset_span() const {
    return {reinterpret_cast<const Index*>(offsets.data()), offsets.size() / sizeof(Index)};
  }

  [[nodiscard]] Column copy() const;
};

// The same, borrowed from a caller. What the type has no use for may be null.
struct ColumnParts {
  TypePtr type;
  Index count;
  Bytes data;
  const Index* offsets;
  const Byte* validity;
  std::vector<const Column*> children{};
};

// Copies the parts. Fails unless they fit the type and one another.
Column make_column(const ColumnParts& parts);

}  // namespace slab
