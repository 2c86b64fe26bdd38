// Copies scattered chunks into one place with one launch, where CUDA would take a call for each.
#pragma once

#include <cuda_runtime_api.h>

#include <span>

#include "base/bytes.hpp"

namespace slab {

inline constexpr std::size_t kMaxCollected = 256;
inline constexpr std::size_t kCollectAlignment = 16;

// Queues a copy of `nbytes` from sources[k] to `to + k * nbytes`, for 1 to kMaxCollected sources.
// The size and all addresses are multiples of kCollectAlignment. The list is copied.
cudaError_t launch_collect(std::span<const Byte* const> sources, std::size_t nbytes, Byte* to,
                           cudaStream_t stream);

}  // namespace slab
