// The gather on the device.
#pragma once

#include <cuda_runtime_api.h>

#include "cuda/kernels/gather_task.hpp"
#include "types/conversion_step.hpp"

namespace slab {

// Queues one step of a conversion for every element of the batch. The step is not one of text or
// enumeration.
cudaError_t launch_gather(const GatherBatch& batch, const ConversionStep& step, Byte* buffer,
                          cudaStream_t stream);

}  // namespace slab
