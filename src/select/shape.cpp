#include "select/shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/arithmetic.hpp"

namespace slab {

Shape checked_shape(std::span<const std::uint64_t> extents) {
  if (extents.size() > kMaxRank) {
    fail(Cause::limit, "the rank is {}, and HDF5 allows at most {}", extents.size(), kMaxRank);
  }
  Shape shape;
  std::uint64_t count = 1;  // Skips zeros, so that every partial product is in range too.
  for (const std::uint64_t extent : extents) {
    count = saturating_multiply(count, std::max<std::uint64_t>(extent, 1));
    if (count > kMaxElements) {
      fail(Cause::limit, "the shape {} has 2^62 elements or more", to_text(extents));
    }
    shape.push_back(static_cast<Index>(extent));
  }
  return shape;
}

std::string to_text(Coordinates coordinates) {
  return fmt::format("({})", fmt::join(coordinates, ", "));
}

std::string to_text(std::span<const std::uint64_t> coordinates) {
  return fmt::format("({})", fmt::join(coordinates, ", "));
}

}  // namespace slab
