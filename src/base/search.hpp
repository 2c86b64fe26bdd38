#pragma once

#include <cstddef>

namespace slab {

// Searches by position. Returns how many of 0, 1, ..., count - 1 satisfy `holds`, given that those
// that do come first.
template <class Predicate>
std::size_t count_leading(std::size_t count, const Predicate& holds) {
  std::size_t first = 0;
  while (first < count) {
    const std::size_t middle = first + (count - first) / 2;
    if (holds(middle)) {
      first = middle + 1;
    } else {
      count = middle;
    }
  }
  return first;
}

}  // namespace slab
