#include "format/index/slot_numbering.hpp"

#include <algorithm>

namespace slab {

SlotNumbering::SlotNumbering(const DatasetHeader& dataset, int unlimited_axes)
    : steps_(dataset.chunk_shape.size(), 0) {
  const Extent& extent = dataset.extent;
  const auto is_unlimited = [&](std::size_t axis) {
    return extent.max_shape[axis] == Extent::kUnlimited;
  };
  for (const bool unlimited : {true, false}) {
    for (std::size_t axis = 0; axis < steps_.size(); ++axis) {
      if (is_unlimited(axis) == unlimited) order_.push_back(axis);
    }
  }
  if (const auto found = std::ranges::count_if(order_, is_unlimited); found != unlimited_axes) {
    fail(Cause::corrupt, "the chunk index is for {} unlimited axes, and the dataset has {}",
         unlimited_axes, found);
  }
  for (std::size_t i = order_.size(); i-- > 0;) {
    const std::size_t axis = order_[i];
    const std::uint64_t length = is_unlimited(axis) ? extent.shape[axis] : extent.max_shape[axis];
    steps_[axis] = slot_count_;
    slot_count_ = checked_multiply(slot_count_, ceil_div(length, dataset.chunk_shape[axis]),
                                   Cause::corrupt, "the number of chunks");
  }
}

Shape SlotNumbering::chunk_of(std::uint64_t slot) const {
  Shape chunk(steps_.size(), 0);
  for (const std::size_t axis : order_) {
    chunk[axis] = static_cast<Index>(slot / steps_[axis]);
    slot %= steps_[axis];
  }
  return chunk;
}

}  // namespace slab
