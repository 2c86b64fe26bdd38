#include "cuda/task_table.hpp"

#include "base/arithmetic.hpp"

namespace slab {
namespace {

bool is_listed(const CopyLoop& loop) {
  return loop.from_pairs != nullptr || loop.to_pairs != nullptr;
}

template <class T>
std::size_t nbytes_of(const std::vector<T>& items) {
  static_assert(sizeof(T) % 8 == 0);
  return items.size() * sizeof(T);
}

// Returns the end of what it wrote.
template <class T>
Byte* move_items(std::vector<T>& items, Byte* to) {
  const std::size_t nbytes = nbytes_of(items);
  if (nbytes > 0) std::memcpy(to, items.data(), nbytes);
  items.clear();
  return to + nbytes;
}

}  // namespace

std::size_t TaskTable::nbytes_for(const CopyNest& nest, const BitLayout* layout) {
  std::size_t nbytes = sizeof(GatherTask) + (layout != nullptr ? sizeof(BitLayout) : 0);
  for (const CopyLoop& loop : nest.loops) {
    nbytes += sizeof(CopyLoop) + (is_listed(loop) ? loop.count * sizeof(OffsetPair) : 0);
  }
  return nbytes;
}

std::size_t TaskTable::nbytes() const {
  return nbytes_of(tasks_) + nbytes_of(loops_) + nbytes_of(pairs_) + nbytes_of(layouts_);
}

void TaskTable::add(const Byte* from, const BitLayout* layout, const CopyNest& nest) {
  has_only_rows_ =
      has_only_rows_ && layout == nullptr && nest.byte_step == 1 && nest.loops.size() <= 1;
  address_bits_ |= (reinterpret_cast<std::uintptr_t>(from) + nest.from_offset) | nest.to_offset;
  Index elements = 1;
  for (const CopyLoop& loop : nest.loops) {
    elements *= loop.count;
    address_bits_ |= loop.from_step | loop.to_step;
    loops_.push_back(loop);
    if (!is_listed(loop)) continue;
    has_only_rows_ = false;
    const OffsetPair* pairs = loop.from_pairs != nullptr ? loop.from_pairs : loop.to_pairs;
    pairs_.insert(pairs_.end(), pairs, pairs + loop.count);
  }
  if (layout != nullptr) {
    if (layouts_.empty() || layouts_.back() != *layout) layouts_.push_back(*layout);
    layout_numbers_.push_back(layouts_.size() - 1);
  }
  tasks_.push_back({from, layout, nullptr, nest.from_offset, nest.to_offset, nest.byte_step,
                    static_cast<std::uint32_t>(nest.loops.size()),
                    static_cast<std::uint32_t>(elements), block_count_});
  block_count_ += ceil_div(tasks_.back().element_count, kElementsPerBlock);
}

GatherBatch TaskTable::move_to(Byte* host, const Byte* device) {
  const GatherBatch batch{reinterpret_cast<const GatherTask*>(device),
                          static_cast<std::uint32_t>(tasks_.size()), std::exchange(block_count_, 0),
                          std::exchange(has_only_rows_, true), std::exchange(address_bits_, 0)};
  const auto* loops = reinterpret_cast<const CopyLoop*>(batch.tasks + tasks_.size());
  const auto* pairs = reinterpret_cast<const OffsetPair*>(loops + loops_.size());
  const auto* layouts = reinterpret_cast<const BitLayout*>(pairs + pairs_.size());
  auto layout_number = layout_numbers_.begin();
  for (GatherTask& task : tasks_) {
    task.loops = std::exchange(loops, loops + task.loop_count);
    if (task.layout != nullptr) task.layout = layouts + *layout_number++;
  }
  layout_numbers_.clear();
  for (CopyLoop& loop : loops_) {
    if (loop.from_pairs != nullptr) loop.from_pairs = pairs;
    if (loop.to_pairs != nullptr) loop.to_pairs = pairs;
    if (is_listed(loop)) pairs += loop.count;
  }
  move_items(layouts_, move_items(pairs_, move_items(loops_, move_items(tasks_, host))));
  return batch;
}

}  // namespace slab
