#pragma once

#include <algorithm>
#include <cstdint>

#include "base/arithmetic.hpp"
#include "select/pattern.hpp"

namespace slab {

// A slice is one axis of a regular hyperslab: `count` blocks of `block` coordinates, `stride`
// apart. A range without gaps is always stored with a stride and a block of 1.
struct Slice {
  Index start;
  Index stride;
  Index count;
  Index block;
  bool reversed;  // The coordinates are taken from the last to the first.

  static Slice range(Index start, Index count) { return {start, 1, count, 1, false}; }

  // Makes a slice from a caller's numbers, of which `count` and `block` must not be 0. Fails if
  // blocks overlap, or a coordinate is not below `extent`.
  static Slice checked(std::uint64_t start, std::uint64_t stride, std::uint64_t count,
                       std::uint64_t block, Index extent);

  [[nodiscard]] Index size() const { return count * block; }
  [[nodiscard]] Index end() const { return start + (count - 1) * stride + block; }

  // Returns how many of the coordinates are less than `bound`.
  [[nodiscard]] Index count_below(Index bound) const {
    const Index distance = bound - start;
    if (distance <= 0) return 0;
    if (stride == 1) return std::min(distance, count);
    const Index blocks = quotient(distance, stride);
    if (blocks >= count) return size();
    return blocks * block + std::min(distance - blocks * stride, block);
  }

  // Returns the `i`th smallest coordinate.
  [[nodiscard]] Index coordinate(Index i) const {
    return block == 1 ? start + i * stride : start + i / block * stride + i % block;
  }

  // Returns the longest slice that holds the `first`th smallest coordinate and the ones after it,
  // but at most `max_size` of them. It is shorter where a block is cut.
  [[nodiscard]] Slice part(Index first, Index max_size) const {
    if (block == 1) return {coordinate(first), stride, std::min(max_size, count - first), 1, false};
    const Index within = first % block;
    const Index blocks = std::min(max_size / block, count - first / block);
    if (within == 0 && blocks > 1) return {coordinate(first), stride, blocks, block, false};
    return range(coordinate(first), std::min(max_size, block - within));
  }
};

}  // namespace slab
