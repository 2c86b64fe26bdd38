#include "select/selection_part.hpp"

#include <algorithm>

#include "select/region_algebra.hpp"

namespace slab {
namespace {

Index coordinate_at(const AxisSelection& axis, Index place) {
  if (const auto* list = std::get_if<IndexList>(&axis)) return (*list)[place];
  const auto& slice = std::get<Slice>(axis);
  return slice.coordinate(slice.reversed ? slice.size() - 1 - place : place);
}

Product product_part(const Product& product, Coordinates chunk_shape, Index first, Index max_size) {
  const Shape sizes = sizes_of(product);
  const Shape weights = row_major_steps(sizes);
  const Shape places = coordinates_at(first, sizes);
  Product part;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (weights[axis] > max_size || first % weights[axis] != 0) {
      part.axes.emplace_back(Slice::range(coordinate_at(product.axes[axis], places[axis]), 1));
      continue;
    }
    part.axes.push_back(
        axis_part(product.axes[axis], chunk_shape[axis], places[axis], max_size / weights[axis]));
    part.axes.insert(part.axes.end(), product.axes.begin() + std::ssize(part.axes),
                     product.axes.end());
    break;
  }
  return part;
}

// Returns all elements before `limit` in row-major order.
RegionPtr elements_before(Coordinates limit, Coordinates shape) {
  if (limit.empty()) return nullptr;
  FixedVector<Slice, kMaxRank> whole;
  for (const Index extent : shape.subspan(1)) whole.push_back(Slice::range(0, extent));
  RegionBuilder builder;
  if (limit[0] > 0) builder.add({0, limit[0]}, Region::box(whole));
  if (const RegionPtr rest = elements_before(limit.subspan(1), shape.subspan(1))) {
    builder.add({limit[0], limit[0] + 1}, rest);
  }
  return std::move(builder).finish();
}

RegionPtr region_part(const RegionPtr& region, Coordinates shape, Interval ordinals) {
  const auto before = [&](Index ordinal) {
    return elements_before(selected_element(region, shape, ordinal), shape);
  };
  if (ordinals.end == region->size()) {
    return combine(region, SetOp::a_not_b, before(ordinals.begin));
  }
  return combine(region, SetOp::both,
                 combine(before(ordinals.end), SetOp::a_not_b, before(ordinals.begin)));
}

}  // namespace

Shape sizes_of(const Product& product) {
  Shape sizes;
  for (const AxisSelection& axis : product.axes) sizes.push_back(size_of(axis));
  return sizes;
}

AxisSelection axis_part(const AxisSelection& axis, Index chunk_extent, Index first, Index most) {
  most = std::min(most, size_of(axis) - first);
  if (const auto* list = std::get_if<IndexList>(&axis)) {
    return IndexList(list->begin() + first, list->begin() + first + most);
  }
  const auto& slice = std::get<Slice>(axis);
  if (first + most < slice.size()) {
    const Index cut_chunk = coordinate_at(axis, first + most) / chunk_extent * chunk_extent;
    const Index before_it = slice.reversed
                                ? slice.size() - slice.count_below(cut_chunk + chunk_extent)
                                : slice.count_below(cut_chunk);
    if (before_it > first) most = before_it - first;
  }
  if (!slice.reversed) return slice.part(first, most);
  Slice part = slice.part(slice.size() - first - most, most);  // A backward slice has no blocks.
  part.reversed = true;
  return part;
}

Shape selected_element(const Selection& selection, Coordinates shape, Index ordinal) {
  if (const auto* points = std::get_if<Points>(&selection)) {
    return coordinates_at(points->offsets[ordinal], shape);
  }
  Shape element;
  if (const auto* product = std::get_if<Product>(&selection)) {
    for (const Index place : coordinates_at(ordinal, sizes_of(*product))) {
      element.push_back(coordinate_at(product->axes[element.size()], place));
    }
    return element;
  }
  for (const Region* region = std::get<RegionPtr>(selection).get(); !region->is_point();) {
    const Region::Place place = region->place_of(ordinal);
    element.push_back(place.coordinate);
    ordinal = place.inner_ordinal;
    region = place.inner.get();
  }
  return element;
}

Selection selection_part(const Selection& selection, Coordinates shape, Coordinates chunk_shape,
                         Index first, Index max_size) {
  if (const auto* product = std::get_if<Product>(&selection)) {
    return product_part(*product, chunk_shape, first, max_size);
  }
  const Index end = first + std::min(max_size, size_of(selection) - first);
  if (const auto* points = std::get_if<Points>(&selection)) {
    return Points{{points->offsets.begin() + first, points->offsets.begin() + end}};
  }
  return region_part(std::get<RegionPtr>(selection), shape, {first, end});
}

}  // namespace slab
