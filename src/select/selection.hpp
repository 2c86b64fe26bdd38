// A selection is a sequence of elements of a space. An element's place in that sequence is its
// ordinal, and a transfer pairs the file's and the memory's elements of equal ordinal.
#pragma once

#include <variant>
#include <vector>

#include "select/region.hpp"
#include "select/slice.hpp"

namespace slab {

// An index list holds coordinates along one axis, in any order and with repeats.
using IndexList = std::vector<Index>;
using AxisSelection = std::variant<Slice, IndexList>;

// A product selects every combination of one coordinate from each axis, the last axis fastest. No
// axis is empty.
struct Product {
  std::vector<AxisSelection> axes;
};

// Points are row-major offsets into the space, in any order and with repeats. There is at least
// one.
struct Points {
  std::vector<Index> offsets;
};

struct Nothing {};

// The RegionPtr of a selection is never null.
using Selection = std::variant<Nothing, Product, Points, RegionPtr>;

Index size_of(const AxisSelection& axis);
Index size_of(const Selection& selection);

// Returns the same elements in row-major order, and each once.
Selection ascending(Selection selection);

// Returns for each axis one more than the greatest coordinate selected from a space of this shape.
Shape bounds_of(const Selection& selection, Coordinates shape);

// Joins several lambdas into one visitor for std::visit.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace slab
