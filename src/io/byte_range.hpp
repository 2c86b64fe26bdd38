#pragma once

#include <algorithm>
#include <cstdint>

namespace slab {

// The bytes of a file from `begin` up to `end`, which is not one of them.
struct ByteRange {
  std::uint64_t begin;
  std::uint64_t end;

  [[nodiscard]] bool empty() const { return begin >= end; }
  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  [[nodiscard]] ByteRange within(ByteRange other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
};

}  // namespace slab
