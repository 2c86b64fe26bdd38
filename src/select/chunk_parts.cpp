#include "select/chunk_parts.hpp"

#include <numeric>

#include "select/selection_part.hpp"

namespace slab {
namespace {

// Returns an upper bound for a slice. A list may come back to any chunk, so it is not kept
// together.
Index most_in_one_chunk(const AxisSelection& axis, Index chunk_extent) {
  const auto* slice = std::get_if<Slice>(&axis);
  if (slice == nullptr) return 1;
  return std::min(
      {slice->size(), chunk_extent, ceil_div(chunk_extent, slice->stride) * slice->block});
}

}  // namespace

ChunkParts::ChunkParts(const Selection& whole, Coordinates shape, Coordinates chunk_shape,
                       Index max_size)
    : whole_(whole), shape_(shape), chunk_shape_(chunk_shape), max_size_(max_size) {
  const auto* product = std::get_if<Product>(&whole);
  if (product == nullptr || product->axes.empty()) return;
  for (const AxisSelection& axis : product->axes) {
    most_.push_back(most_in_one_chunk(axis, chunk_shape[most_.size()]));
  }
  if (element_count(most_) > max_size) std::ranges::fill(most_, 1);
  const Shape thickness = std::exchange(most_, {});
  Index room = max_size;
  for (const Index weight : row_major_steps(sizes_of(*product))) {
    const Index wanted = thickness[most_.size()];
    const bool is_last = weight <= room / wanted;
    most_.push_back(is_last ? room / weight : wanted);
    place_.push_back(0);
    if (is_last) break;
    room /= wanted;
  }
}

std::optional<ChunkPart> ChunkParts::next() {
  if (done_ == size_of(whole_)) return std::nullopt;
  ChunkPart part;
  if (most_.empty()) {
    part.selection = selection_part(whole_, shape_, chunk_shape_, done_, max_size_);
    part.ordinals = {{done_, size_of(part.selection), 0, 1}};
  } else {
    part = next_box(std::get<Product>(whole_));
  }
  done_ += size_of(part.selection);
  return part;
}

ChunkPart ChunkParts::next_box(const Product& product) {
  const Shape sizes = sizes_of(product);
  const Shape weights = row_major_steps(sizes);
  const std::size_t last = most_.size() - 1;
  Product box;
  Shape counts;
  for (std::size_t axis = 0; axis <= last; ++axis) {
    box.axes.push_back(
        axis_part(product.axes[axis], chunk_shape_[axis], place_[axis], most_[axis]));
    counts.push_back(size_of(box.axes.back()));
  }
  box.axes.insert(box.axes.end(), product.axes.begin() + std::ssize(box.axes), product.axes.end());

  const Index first = std::inner_product(place_.begin(), place_.end(), weights.begin(), Index{0});
  OrdinalRuns runs{first, counts[last] * weights[last], 0, 1};
  if (last > 0) runs = {first, runs.length, weights[last - 1], counts[last - 1]};
  const Coordinates outer = Coordinates(counts).first(last > 0 ? last - 1 : 0);
  ChunkPart part{std::move(box), {}};
  for (Index i = 0; i < element_count(outer); ++i) {
    const Shape within = coordinates_at(i, outer);
    runs.first = std::inner_product(within.begin(), within.end(), weights.begin(), first);
    part.ordinals.push_back(runs);
  }

  for (std::size_t axis = last + 1; axis-- > 0; place_[axis] = 0) {
    place_[axis] += counts[axis];
    if (place_[axis] < sizes[axis]) break;
  }
  return part;
}

}  // namespace slab
