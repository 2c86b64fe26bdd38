// Turns a caller's coordinates and masks into the lists of a selection. The calls that select have
// no limit on threads to go by, so all this runs on the caller's, and must keep up with memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "base/bytes.hpp"
#include "select/shape.hpp"

namespace slab {

// Returns an empty list with room for `count` numbers.
std::vector<Index> list_with_room(std::size_t count);

// Returns value_at(i) for each i below `count`.
template <class ValueAt>
std::vector<Index> make_list(std::size_t count, ValueAt value_at) {
  constexpr std::size_t kStep = 512;  // What a step has zeroed is still in the cache.
  std::vector<Index> list = list_with_room(count);
  for (std::size_t first = 0; first < count; first += kStep) {
    const std::size_t end = std::min(count, first + kStep);
    list.resize(end);
    for (std::size_t i = first; i < end; ++i) list[i] = value_at(i);
  }
  return list;
}

// Returns the row-major offsets of `count` points, and fails if one lies outside `shape`.
std::vector<Index> offsets_of_points(std::size_t count, const std::uint64_t* coordinates,
                                     Coordinates shape);

Index count_nonzero(Bytes mask);

// Returns the places of the bytes that are not 0, of which there are `count`.
std::vector<Index> offsets_of_nonzero(Bytes mask, Index count);

}  // namespace slab
