#include "engine/write/chunk_shape.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace slab {

Shape choose_chunk_shape(const Extent& extent, Index element_nbytes) {
  constexpr Index kLeastNbytes = 128 * kKiB;
  constexpr Index kMostNbytes = 1 * kMiB;
  Shape chunk = extent.shape;
  for (Index& length : chunk) length = std::max<Index>(length, 1);
  const auto nbytes = [&] { return saturating_multiply(element_count(chunk), element_nbytes); };

  for (bool grew = true; grew;) {
    grew = false;
    for (std::size_t axis = 0; axis < chunk.size() && nbytes() < kLeastNbytes; ++axis) {
      const auto longer =
          static_cast<Index>(std::min<std::uint64_t>(2 * chunk[axis], extent.max_shape[axis]));
      grew = grew || longer > chunk[axis];
      chunk[axis] = std::max(chunk[axis], longer);
    }
  }
  while (nbytes() > kMostNbytes && element_count(chunk) > 1) {
    Index& longest = *std::ranges::max_element(chunk);
    longest = ceil_div(longest, 2);
  }
  return chunk;
}

}  // namespace slab
