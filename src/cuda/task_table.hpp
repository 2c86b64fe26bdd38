#pragma once

#include <vector>

#include "cuda/kernels/gather_task.hpp"

namespace slab {

// Collects the tasks of one launch, with their loops, lists and layouts.
class TaskTable {
 public:
  // Returns the most that add() can add to nbytes().
  static std::size_t nbytes_for(const CopyNest& nest, const BitLayout* layout);

  [[nodiscard]] bool empty() const { return tasks_.empty(); }

  // Returns how many bytes move_to() will write, which is a multiple of 8.
  [[nodiscard]] std::size_t nbytes() const;

  // `from` must point to device memory. The layout, which may be null, and the nest are copied.
  void add(const Byte* from, const BitLayout* layout, const CopyNest& nest);

  // Writes the table to `host`, and leaves this one empty. The batch is valid once the caller has
  // copied those bytes to `device`.
  GatherBatch move_to(Byte* host, const Byte* device);

 private:
  // Until they are moved, tasks and loops point to nothing on the device.
  std::vector<GatherTask> tasks_;
  std::vector<CopyLoop> loops_;
  std::vector<OffsetPair> pairs_;
  std::vector<BitLayout> layouts_;
  std::vector<std::size_t> layout_numbers_;  // It has an entry for each task with a layout.
  std::uint32_t block_count_ = 0;
  bool has_only_rows_ = true;
  std::uint64_t address_bits_ = 0;
};

}  // namespace slab
