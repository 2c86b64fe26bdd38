#include "select/selection.hpp"

#include <algorithm>

namespace slab {

Index size_of(const AxisSelection& axis) {
  return std::visit([](const auto& kind) { return static_cast<Index>(kind.size()); }, axis);
}

Index size_of(const Selection& selection) {
  return std::visit(Overloaded{
                        [](const Nothing&) { return Index{0}; },
                        [](const Product& product) {
                          Index size = 1;
                          for (const AxisSelection& axis : product.axes) size *= size_of(axis);
                          return size;
                        },
                        [](const Points& points) { return std::ssize(points.offsets); },
                        [](const RegionPtr& region) { return region->size(); },
                    },
                    selection);
}

Selection ascending(Selection selection) {
  const auto sort_list = [](std::vector<Index>& list) {
    if (!std::ranges::is_sorted(list)) std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
  };
  if (auto* points = std::get_if<Points>(&selection)) sort_list(points->offsets);
  if (auto* product = std::get_if<Product>(&selection)) {
    for (AxisSelection& axis : product->axes) {
      std::visit(Overloaded{[](Slice& slice) { slice.reversed = false; }, sort_list}, axis);
    }
  }
  return selection;
}

Shape bounds_of(const Selection& selection, Coordinates shape) {
  Shape bounds(shape.size(), 0);
  if (const auto* product = std::get_if<Product>(&selection)) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      bounds[axis] =
          std::visit(Overloaded{[](const Slice& slice) { return slice.end(); },
                                [](const IndexList& list) { return std::ranges::max(list) + 1; }},
                     product->axes[axis]);
    }
  } else if (const auto* points = std::get_if<Points>(&selection)) {
    for (Index offset : points->offsets) {
      for (std::size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) {
        bounds[axis] = std::max(bounds[axis], offset % shape[axis] + 1);
      }
    }
  } else if (const auto* region = std::get_if<RegionPtr>(&selection)) {
    (*region)->extend_bounds(bounds);
  }
  return bounds;
}

}  // namespace slab
