#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/fixed_vector.hpp"

namespace slab {

// An Index is a coordinate, a count or an offset, in elements.
using Index = std::int64_t;

inline constexpr std::size_t kMaxRank = 32;

// No extent and no count of elements is larger, so the sum of two never overflows.
inline constexpr Index kMaxElements = (Index{1} << 62) - 1;

// Both hold one number for each axis, the slowest axis first.
using Shape = FixedVector<Index, kMaxRank>;
using Coordinates = std::span<const Index>;

// Fails with "limit" if there are more than kMaxRank extents or kMaxElements elements.
Shape checked_shape(std::span<const std::uint64_t> extents);

inline Index element_count(Coordinates shape) {
  Index count = 1;
  for (const Index extent : shape) count *= extent;
  return count;
}

// Returns how far one step along each axis moves in a row-major array of this shape.
inline Shape row_major_steps(Coordinates shape) {
  Shape steps(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    steps[axis - 2] = steps[axis - 1] * shape[axis - 1];
  }
  return steps;
}

// Returns the coordinates of the element at a row-major offset.
inline Shape coordinates_at(Index offset, Coordinates shape) {
  Shape coordinates(shape.size(), 0);
  for (std::size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
    coordinates[axis] = offset % shape[axis];
  }
  return coordinates;
}

// Returns text such as "(3, 4)".
std::string to_text(Coordinates coordinates);
std::string to_text(std::span<const std::uint64_t> coordinates);

}  // namespace slab
