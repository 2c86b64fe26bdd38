// The gather on the device. One launch serves the patterns of many chunks.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "engine/copy_nest.hpp"
#include "types/conversion_step.hpp"

namespace slab {

// A thread block takes this many consecutive elements of one task.
inline constexpr std::uint32_t kElementsPerBlock = 2048;

// A CopyNest as the kernel sees it. All pointers are to device memory.
struct GatherTask {
  const Byte* from;
  Byte* to;
  std::ptrdiff_t byte_step;
  const CopyLoop* loops;
  std::uint32_t loop_count;
  std::uint32_t element_count;
  std::uint32_t first_block;  // The blocks of all earlier tasks.
};

struct GatherBatch {
  const GatherTask* tasks;
  std::uint32_t task_count;
  std::uint32_t block_count;
};

// Queues one step of a conversion for every element of the batch. The step is not one of text or
// enumeration.
cudaError_t launch_gather(const GatherBatch& batch, const ConversionStep& step,
                          cudaStream_t stream);

}  // namespace slab
