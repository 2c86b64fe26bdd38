// From host memory to the device. CUDA's own copy of pageable memory runs on one thread, at a
// fraction of the link's rate.

#include <algorithm>
#include <atomic>

#include "base/cpu_count.hpp"
#include "base/parallel.hpp"
#include "cuda/trace.hpp"
#include "cuda/upload_batch.hpp"
#include "device/copy.hpp"

namespace slab {

std::size_t max_upload_nbytes(const DeviceOptions& options) {
  return UploadBatch::slot_nbytes_for(0, options.staging_nbytes) - UploadBatch::kTableNbytes;
}

void upload(std::span<const MutableBytes> targets, const DeviceTarget& device, int threads,
            FunctionRef<void(std::size_t, MutableBytes)> fill) {
  if (targets.empty()) return;
  const std::size_t staging_nbytes = device.options.staging_nbytes;
  const std::size_t slot_nbytes = UploadBatch::slot_nbytes_for(0, staging_nbytes);
  std::size_t nbytes = 0;
  for (const MutableBytes target : targets) nbytes += target.size();
  const auto workers = std::min<std::size_t>(
      {ceil_div(nbytes, slot_nbytes), staging_nbytes / (StagingStream::kSlots * slot_nbytes),
       static_cast<std::size_t>(threads > 0 ? threads : default_thread_count())});

  std::atomic<std::size_t> next = 0;
  run_workers(static_cast<int>(workers), [&](Worker& worker) {
    const TraceRange range("upload");
    const StagingStreamLease stream(device.device, slot_nbytes);
    UploadBatch uploads(*stream);
    worker.take_numbered_tasks(next, targets.size(), [&](std::size_t k) {
      const MutableBytes staged = uploads.allocate(targets[k].size());
      fill(k, staged);
      uploads.add_copy(staged, targets[k].data());
    });
    uploads.drain();
  });
}

}  // namespace slab
