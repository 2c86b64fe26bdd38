// LZ4 on the device. One launch serves many jobs, each with a warp of its own.
#pragma once

#include <cuda_runtime_api.h>

#include "codec/lz4_jobs.hpp"

namespace slab {

// Queues the jobs, and sets are_sound[k] for jobs[k]. The memory is as for launch_inflate, and the
// input is untrusted in the same way.
cudaError_t launch_lz4(const Lz4Job* jobs, bool* are_sound, std::uint32_t count,
                       cudaStream_t stream);

}  // namespace slab
