// Clears the bits of invalid elements in a mask on the device.
#pragma once

#include <cuda_runtime_api.h>

#include "cuda/kernels/gather_task.hpp"
#include "read/validity.hpp"

namespace slab {

// A validity mask, and the values that mark an element as invalid. Both lie in device memory.
struct DeviceMask {
  std::uint32_t* words = nullptr;
  const FillByte* fill = nullptr;
  std::size_t fill_count = 0;
};

// Queues the check of every element of the batch. The tasks' targets count ordinals. A task without
// a source stands for unwritten elements, which are all invalid.
cudaError_t launch_clear_invalid(const GatherBatch& batch, const DeviceMask& mask,
                                 cudaStream_t stream);

}  // namespace slab
