#include "cuda/upload_batch.hpp"

#include <algorithm>
#include <functional>

#include "cuda/kernels/gather_kernel.hpp"
#include "cuda/trace.hpp"

namespace slab {
namespace {

constexpr std::size_t kAlignment = 16;
constexpr std::size_t kFreeCopies = 8;
constexpr std::size_t kWorthACopyNbytes = 64 * kKiB;

// This is large enough to hide the cost of calling CUDA, and small enough to keep the last send
// short.
constexpr std::size_t kUsualSlotDataNbytes = 2 * kMiB;

}  // namespace

std::size_t UploadBatch::slot_nbytes_for(std::size_t nbytes, std::size_t staging_nbytes) {
  const std::size_t most = staging_nbytes / StagingStream::kSlots;
  // There are few distinct sizes, so that the pool's staging streams get reused.
  constexpr std::size_t kStep = 256 * kKiB;
  const std::size_t usual = std::min(kUsualSlotDataNbytes, std::bit_floor(most / 2));
  const std::size_t slot = std::max({usual, kStep, round_up(nbytes, kStep)}) + kTableNbytes;
  if (slot > most) {
    fail(Cause::limit, "the read needs {} bytes of staging memory, and staging_nbytes allows {}",
         slot * StagingStream::kSlots, staging_nbytes);
  }
  return slot;
}

Index UploadBatch::max_task_size(const Pattern& pattern) {
  const bool has_list =
      std::ranges::any_of(pattern.loops, [](const Loop& loop) { return loop.pairs != nullptr; });
  return has_list ? Index{kTableNbytes / sizeof(OffsetPair) / 4} : Index{1} << 28;
}

void UploadBatch::use(const Conversion& conversion, Byte* buffer, const DeviceMask& mask) {
  if (has_tasks()) send();
  conversion_ = &conversion;
  buffer_ = buffer;
  mask_ = mask;
}

bool UploadBatch::holds(const Byte* data) const {
  return std::greater_equal<>()(data, stream_.slot() + latest_) &&
         std::less<>()(data, stream_.slot() + used_);
}

MutableBytes UploadBatch::allocate(std::size_t nbytes) {
  // It is aligned for the widest word that could divide it, which lets consecutive copies touch.
  const std::size_t alignment = std::min(kAlignment, std::size_t{1} << std::countr_zero(nbytes));
  const auto start = [&] { return round_up(std::max(used_, queued_end_), alignment); };
  if (start() + nbytes > capacity()) send();
  latest_ = start();
  used_ = latest_ + nbytes;
  return {stream_.slot() + latest_, nbytes};
}

bool UploadBatch::is_worth_a_copy(const Byte* to, std::size_t nbytes) const {
  return copies_.size() < kFreeCopies || nbytes >= kWorthACopyNbytes ||
         copies_.back().to + copies_.back().nbytes == to;
}

void UploadBatch::add_copy(Bytes from, Byte* to) {
  if (!copies_.empty() && copies_.back().from + copies_.back().nbytes == from.data() &&
      copies_.back().to + copies_.back().nbytes == to) {
    copies_.back().nbytes += from.size();
  } else {
    copies_.push_back({from.data(), to, from.size()});
  }
}

void UploadBatch::add_task(TaskTable& table, const ChunkView& from, const CopyNest& nest) {
  const std::size_t needed = kAlignment + TaskTable::nbytes_for(nest, from.layout);
  // This must not move to the next slot, since more tasks will read the same data.
  const std::size_t latest_start = std::max(capacity(), queued_end_);
  if (latest_start + gathers_.nbytes() + checks_.nbytes() + needed > tasks_limit_) drain();
  if (from.is_on_device) return table.add(from.data, from.layout, nest);
  table.add(stream_.device_slot() + (from.data - stream_.slot()), from.layout, nest);
  gathered_from_ = std::min(gathered_from_, latest_);
}

void UploadBatch::queue_tasks() {
  const TraceRange range("gather");
  const std::size_t gathers_at = round_up(std::max(used_, queued_end_), kAlignment);
  const std::size_t checks_at = gathers_at + gathers_.nbytes();
  queued_end_ = checks_at + checks_.nbytes();
  const GatherBatch gathers =
      gathers_.move_to(stream_.slot() + gathers_at, stream_.device_slot() + gathers_at);
  const GatherBatch checks =
      checks_.move_to(stream_.slot() + checks_at, stream_.device_slot() + checks_at);

  const std::size_t first = std::min(gathered_from_, gathers_at);
  check_cuda(cudaMemcpyAsync(stream_.device_slot() + first, stream_.slot() + first,
                             queued_end_ - first, cudaMemcpyHostToDevice, stream_.get()),
             "send chunks to the GPU");
  if (checks.task_count > 0) {
    check_cuda(launch_clear_invalid(checks, mask_, stream_.get()), "launch the validity check");
  }
  if (gathers.task_count == 0) return;
  for (const ConversionStep& step : conversion_->steps()) {
    check_cuda(launch_gather(gathers, step, buffer_, stream_.get()), "launch the gather");
  }
}

void UploadBatch::queue() {
  for (const Copy& copy : copies_) {
    check_cuda(cudaMemcpyAsync(copy.to, copy.from, copy.nbytes, cudaMemcpyDefault, stream_.get()),
               "send data to the GPU");
  }
  if (has_tasks()) queue_tasks();
  copies_.clear();
  gathered_from_ = kNowhere;
}

void UploadBatch::drain() {
  const TraceRange range("send");
  queue();
  stream_.drain();
  queued_end_ = 0;
}

void UploadBatch::send() {
  const TraceRange range("send");
  queue();
  stream_.next_slot();
  used_ = latest_ = queued_end_ = 0;
}

void UploadBatch::set_aside_job_tables() {
  if (tasks_limit_ < stream_.slot_nbytes()) return;
  drain();
  tasks_limit_ -= kTableNbytes / 2;
}

Byte* UploadBatch::job_table(std::size_t side_stream) const {
  return stream_.slot(side_stream % StagingStream::kSlots) + tasks_limit_ +
         side_stream / StagingStream::kSlots * kJobTableNbytes;
}

}  // namespace slab
