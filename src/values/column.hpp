#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "types/datatype.hpp"

namespace slab {

// A view of a column's three buffers, in host or in device memory.
struct ColumnBuffers {
  Bytes data;
  Bytes offsets;
  Bytes validity;
};

// A column owns values of any type, in Arrow's layout. Each class of type uses these parts:
//
//     variable string   offsets into data; validity
//     variable list     offsets into one child
//     compound          a child for each field
//     array             one child, with the items of all elements in row-major order
//     any other type    data
struct Column {
  // This takes the place of the three host buffers. While a column is being built, it may hold just
  // the data.
  struct OnDevice {
    int device;
    std::vector<std::shared_ptr<Byte>> memory;
    ColumnBuffers buffers;
    bool is_utf8 = false;  // This was found out while the host had the strings.
  };

  TypePtr type;
  Index count = 0;
  Buffer data{};
  Buffer offsets{};  // It holds count + 1 numbers of type Index.
  // It has a bit for each element, the lowest first, or is empty if none is null.
  Buffer validity{};
  Index null_count = 0;
  std::vector<Column> children{};
  std::optional<OnDevice> on_device{};

  // Returns the buffers, on whichever side they lie.
  [[nodiscard]] ColumnBuffers buffers() const {
    return on_device ? on_device->buffers
                     : ColumnBuffers{data.bytes(), offsets.bytes(), validity.bytes()};
  }

  // Returns the size of its buffers and those of its children.
  [[nodiscard]] std::uint64_t nbytes() const;

  // Returns whether each string is valid UTF-8. The column must hold variable-length strings.
  [[nodiscard]] bool is_all_utf8() const;

  [[nodiscard]] std::span<Index> offset_span() {
    return {reinterpret_cast<Index*>(offsets.data()), offsets.size() / sizeof(Index)};
  }
  [[nodiscard]] std::span<const Index> offset_span() const {
    return {reinterpret_cast<const Index*>(offsets.data()), offsets.size() / sizeof(Index)};
  }

  // Copies a column that lies in host memory, with its children.
  [[nodiscard]] Column copy() const;
};

// The parts of a column, borrowed from a caller. What the type has no use for may be null.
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

// Returns whether a column of this type has nothing but data.
bool is_leaf(const Datatype& type);

// Returns one string of a column in host memory, without its padding. A null string is empty.
std::string_view text_at(const Column& column, Index row);

bool is_utf8(Bytes text);

// Checks strings that lie one after another. `strings` starts at the first offset, which need not
// be 0.
bool are_all_utf8(Bytes strings, std::span<const Index> offsets);

}  // namespace slab
