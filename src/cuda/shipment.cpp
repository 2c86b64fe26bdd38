#include "cuda/shipment.hpp"

#include <algorithm>
#include <functional>

#include "cuda/trace.hpp"

namespace slab {
namespace {

constexpr std::size_t kAlignment = 16;
constexpr std::size_t kFreeCopies = 8;
constexpr std::size_t kWorthACopyNbytes = 64 * kKiB;

bool is_listed(const CopyLoop& loop) {
  return loop.from_pairs != nullptr || loop.to_pairs != nullptr;
}

template <class T>
void put(const std::vector<T>& items, Byte* to) {
  if (!items.empty()) std::memcpy(to, items.data(), items.size() * sizeof(T));
}

}  // namespace

Index Shipment::max_task_size(const Pattern& pattern) {
  const bool has_list =
      std::ranges::any_of(pattern.loops, [](const Loop& loop) { return loop.pairs != nullptr; });
  return has_list ? Index{kTableNbytes / sizeof(Pair) / 2} : Index{1} << 28;
}

void Shipment::use(const Conversion& conversion) {
  if (!tasks_.empty()) send();
  conversion_ = &conversion;
}

bool Shipment::holds(const Byte* data) const {
  return std::greater_equal<>()(data, lane_.slot() + latest_) &&
         std::less<>()(data, lane_.slot() + used_);
}

MutableBytes Shipment::allocate(std::size_t nbytes) {
  // Aligned for the widest word that could divide it, which lets consecutive copies touch.
  const std::size_t alignment = std::min(kAlignment, std::size_t{1} << std::countr_zero(nbytes));
  if (round_up(used_, alignment) + nbytes > capacity()) send();
  latest_ = round_up(used_, alignment);
  used_ = latest_ + nbytes;
  return {lane_.slot() + latest_, nbytes};
}

bool Shipment::is_worth_a_copy(const Byte* to, std::size_t nbytes) const {
  return copies_.size() < kFreeCopies || nbytes >= kWorthACopyNbytes ||
         copies_.back().to + copies_.back().nbytes == to;
}

void Shipment::add_copy(Bytes from, Byte* to) {
  if (!copies_.empty() && copies_.back().from + copies_.back().nbytes == from.data() &&
      copies_.back().to + copies_.back().nbytes == to) {
    copies_.back().nbytes += from.size();
  } else {
    copies_.push_back({from.data(), to, from.size()});
  }
}

std::size_t Shipment::table_nbytes() const {
  return tasks_.size() * sizeof(GatherTask) + loops_.size() * sizeof(CopyLoop) +
         pairs_.size() * sizeof(Pair);
}

void Shipment::add_task(const Byte* from, Byte* to, const CopyNest& nest) {
  add_resident_task(lane_.mirror() + (from - lane_.slot()), to, nest);
  gathered_from_ = std::min(gathered_from_, latest_);
}

void Shipment::add_resident_task(const Byte* from, Byte* to, const CopyNest& nest) {
  std::size_t needed = kAlignment + sizeof(GatherTask);
  Index elements = 1;
  for (const CopyLoop& loop : nest.loops) {
    needed += sizeof(CopyLoop) + (is_listed(loop) ? loop.count * sizeof(Pair) : 0);
    elements *= loop.count;
  }
  if (table_nbytes() + needed > kTableNbytes) drain();  // More tasks will read the same data.
  tasks_.push_back({from + nest.from_offset, to + nest.to_offset, nest.byte_step, nullptr,
                    static_cast<std::uint32_t>(nest.loops.size()),
                    static_cast<std::uint32_t>(elements), block_count_});
  block_count_ += ceil_div(tasks_.back().element_count, kElementsPerBlock);
  for (const CopyLoop& loop : nest.loops) {
    loops_.push_back(loop);
    if (!is_listed(loop)) continue;
    const Pair* pairs = loop.from_pairs != nullptr ? loop.from_pairs : loop.to_pairs;
    pairs_.insert(pairs_.end(), pairs, pairs + loop.count);
  }
}

void Shipment::queue_tasks() {
  const TraceRange range("gather");
  const std::size_t tasks_at = round_up(used_, kAlignment);
  const std::size_t loops_at = tasks_at + tasks_.size() * sizeof(GatherTask);
  const std::size_t pairs_at = loops_at + loops_.size() * sizeof(CopyLoop);
  const auto* loops = reinterpret_cast<const CopyLoop*>(lane_.mirror() + loops_at);
  for (GatherTask& task : tasks_) task.loops = std::exchange(loops, loops + task.loop_count);
  const auto* pairs = reinterpret_cast<const Pair*>(lane_.mirror() + pairs_at);
  for (CopyLoop& loop : loops_) {
    if (loop.from_pairs != nullptr) loop.from_pairs = pairs;
    if (loop.to_pairs != nullptr) loop.to_pairs = pairs;
    if (is_listed(loop)) pairs += loop.count;
  }
  put(tasks_, lane_.slot() + tasks_at);
  put(loops_, lane_.slot() + loops_at);
  put(pairs_, lane_.slot() + pairs_at);

  const std::size_t first = std::min(gathered_from_, tasks_at);
  check_cuda(
      cudaMemcpyAsync(lane_.mirror() + first, lane_.slot() + first,
                      tasks_at + table_nbytes() - first, cudaMemcpyHostToDevice, lane_.stream()),
      "send chunks to the GPU");
  const GatherBatch batch{reinterpret_cast<const GatherTask*>(lane_.mirror() + tasks_at),
                          static_cast<std::uint32_t>(tasks_.size()), block_count_};
  for (const ConversionStep& step : conversion_->steps()) {
    check_cuda(launch_gather(batch, step, lane_.stream()), "launch the gather");
  }
}

void Shipment::queue() {
  for (const Copy& copy : copies_) {
    check_cuda(cudaMemcpyAsync(copy.to, copy.from, copy.nbytes, cudaMemcpyDefault, lane_.stream()),
               "send data to the GPU");
  }
  if (!tasks_.empty()) queue_tasks();
  copies_.clear();
  tasks_.clear();
  loops_.clear();
  pairs_.clear();
  block_count_ = 0;
  gathered_from_ = kNowhere;
}

void Shipment::drain() {
  const TraceRange range("send");
  queue();
  lane_.drain();
}

void Shipment::send() {
  const TraceRange range("send");
  queue();
  lane_.next_slot();
  used_ = latest_ = 0;
}

}  // namespace slab
