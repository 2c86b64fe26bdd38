// A selection is a sequence of elements of a space. An element's place in that sequence is its
// ordinal, and a transfer pairs the file's and the memory's elements of equal ordinal.
#pragma once

#include <variant>
#include <vector>

#include "select/region.hpp"
#include "select/slice.hpp"

namespace slab {

// Coordinates along one axis, in any order and with repeats.
using IndexList = std::vector<Index>;
using AxisSelection = std::variant<Slice, IndexList>;

// Every combination of one coordinate from each axis, the last axis fastest. No axis is empty.
struct Product {
  std::vector<AxisSelection> axes;
};

// Row-major offsets into the space, in any order and with repeats. Not empty.
struct Points {
  std::vector<Index> offsets;
};

struct Nothing {};

// The RegionPtr is not null.
using Selection = std::variant<Nothing, Product, Points, RegionPtr>;

Index size_of(const AxisSelection& axis);
Index size_of(const Selection& selection);

// The same elements in row-major order, and each once.
Selection ascending(Selection selection);

// For each axis, one more than the greatest coordinate selected from a space of this shape.
Shape bounds_of(const Selection& selection, Coordinates shape);

// For std::visit.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace slab
