// Format specification VII.B, "The Implicit Index".
//
// The arrays and the implicit index give each chunk a numbered slot. Slots count in row-major order
// over the maximum shape, so that growth moves no chunk, except that an unlimited axis goes first.
#pragma once

#include "format/dataset/dataset_header.hpp"

namespace slab {

class SlotNumbering {
 public:
  // Fails unless exactly `unlimited_axes` are unlimited, which is 0 or 1.
  SlotNumbering(const DatasetHeader& dataset, int unlimited_axes);

  // Returns enough for the maximum shape, with an unlimited axis at its present extent.
  [[nodiscard]] std::uint64_t slot_count() const { return slot_count_; }

  [[nodiscard]] std::uint64_t slot_of(Coordinates chunk) const {
    std::uint64_t slot = 0;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) slot += chunk[axis] * steps_[axis];
    return slot;
  }

  // `slot` is less than slot_count().
  [[nodiscard]] Shape chunk_of(std::uint64_t slot) const;

 private:
  FixedVector<std::size_t, kMaxRank> order_;  // It lists the axes, the slowest first.
  FixedVector<std::uint64_t, kMaxRank> steps_;
  std::uint64_t slot_count_ = 1;
};

}  // namespace slab
