#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "types/datatype.hpp"

namespace slab {

struct ColumnBuffers {
  Bytes data;
  Bytes offsets;
  Bytes validity;
};

// Values in Arrow's layout.
//
//     variable string   offsets into data; validity
//     variable list     offsets into one child
//     compound          a child for each field
//     array             one child, with the items of all elements in row-major order
//     any other type    data
struct Column {
  // In place of the three buffers. While a column is being built, it may have just the data.
  struct OnDevice {
    int device;
    std::vector<std::shared_ptr<Byte>> memory;
    ColumnBuffers buffers;
    bool is_utf8 = false;  // Found out while the host had the strings.
  };

  TypePtr type;
  Index count = 0;
  Buffer data{};
  Buffer offsets{};   // count + 1 of Index.
  Buffer validity{};  // A bit for each element, the lowest first. Empty if none is null.
  Index null_count = 0;
  std::vector<Column> children{};
  std::optional<OnDevice> on_device{};

  // On whichever side they are.
  [[nodiscard]] ColumnBuffers buffers() const {
    return on_device ? on_device->buffers
                     : ColumnBuffers{data.bytes(), offsets.bytes(), validity.bytes()};
  }

  // For variable strings: whether each is valid UTF-8.
  [[nodiscard]] bool is_all_utf8() const;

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

// Whether a column of this type has nothing but data.
bool is_leaf(const Datatype& type);

// Returns one string of a column in host memory, without its padding. A null string is empty.
std::string_view text_at(const Column& column, Index row);

bool is_utf8(Bytes text);

// For strings that lie one after another. The offsets may start anywhere.
bool are_all_utf8(Bytes strings, std::span<const Index> offsets);

}  // namespace slab
