// The kernel that picks selected elements out of chunks, converts them, and puts them in place.
#pragma once

#include <cuda_runtime_api.h>

#include "cuda/kernels/gather_task.hpp"
#include "types/conversion_step.hpp"

namespace slab {

// Queues one step of a conversion for every element of the batch. The step must not convert text or
// an enumeration. `buffer` is the device memory that the tasks' targets count from.
cudaError_t launch_gather(const GatherBatch& batch, const ConversionStep& step, Byte* buffer,
                          cudaStream_t stream);

}  // namespace slab
