// Inflation on the device. One launch serves many chunks, each with a thread block of its own.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "codec/device/inflate/job.hpp"

namespace slab {

// Queues the jobs, and sets statuses[k] for jobs[k]. Both arrays and the jobs' buffers must be
// memory that the device can reach, and no output may overlap another buffer. It needs no scratch.
//
// A job is never spread over more than its block, so the rate comes from their number: it takes
// about a thousand to fill an H100 or H200.
//
// The input is untrusted: whatever it holds, a job ends, and keeps within its two buffers.
cudaError_t launch_inflate(const InflateJob* jobs, InflateStatus* statuses, std::uint32_t count,
                           cudaStream_t stream);

}  // namespace slab
