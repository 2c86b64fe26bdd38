#include "cuda/kernels/validity_kernel.hpp"

namespace slab {
namespace {

__device__ bool is_invalid(const GatherTask& task, std::ptrdiff_t offset, const DeviceMask& mask) {
  return task.from == nullptr || equals_fill(mask.fill, mask.fill_count, [&](std::uint32_t at) {
           if (task.layout == nullptr) return task.from[offset + at * task.byte_step];
           Byte byte = 0;
           task.layout->read(task.from, {static_cast<std::uint64_t>(offset), at, 1}, &byte);
           return byte;
         });
}

// A warp whose ordinals are consecutive clears all its bits with two atomic operations.
__global__ void __launch_bounds__(kThreadsPerBlock)
    clear_invalid_kernel(GatherBatch batch, DeviceMask mask) {
  constexpr unsigned kWarp = ~0U;
  const GatherTask task = task_of_block(batch);
  const std::uint32_t first = (blockIdx.x - task.first_block) * kElementsPerBlock;
  const std::uint32_t end = min(first + kElementsPerBlock, task.element_count);
  const std::uint32_t lane = threadIdx.x % 32;
  for (std::uint32_t element = first + threadIdx.x; element - lane < end;
       element += kThreadsPerBlock) {
    const bool exists = element < end;
    const ElementOffsets at = offsets_of(task, exists ? element : first);
    const bool clears = exists && is_invalid(task, at.from, mask);
    std::uint64_t bits = __ballot_sync(kWarp, clears);
    if (bits == 0) continue;
    const long long leading = __shfl_sync(kWarp, static_cast<long long>(at.to), 0);
    if (__all_sync(kWarp, !clears || at.to == leading + lane)) {
      if (lane != 0) bits = 0;
    } else {
      bits = clears ? 1 : 0;
    }
    bits <<= at.to % 32;
    for (std::uint32_t* word = mask.words + at.to / 32; bits != 0; bits >>= 32, ++word) {
      if (const auto own = static_cast<std::uint32_t>(bits)) atomicAnd(word, ~own);
    }
  }
}

}  // namespace

cudaError_t launch_clear_invalid(const GatherBatch& batch, const DeviceMask& mask,
                                 cudaStream_t stream) {
  clear_invalid_kernel<<<batch.block_count, kThreadsPerBlock, 0, stream>>>(batch, mask);
  return cudaGetLastError();
}

}  // namespace slab
