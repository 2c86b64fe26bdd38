#include "cuda/kernels/collect_kernel.hpp"

#include <algorithm>

namespace slab {
namespace {

static_assert(sizeof(uint4) == kCollectAlignment);

constexpr unsigned kCollectThreads = 256;

// The list travels among the kernel's parameters, so it needs no memory that outlives the call.
struct Collected {
  const Byte* sources[kMaxCollected];
};

__global__ void __launch_bounds__(kCollectThreads)
    collect_kernel(const __grid_constant__ Collected list, std::size_t word_count, uint4* to) {
  const std::size_t word = std::size_t{blockIdx.x} * kCollectThreads + threadIdx.x;
  if (word >= word_count) return;
  to[blockIdx.y * word_count + word] =
      reinterpret_cast<const uint4*>(list.sources[blockIdx.y])[word];
}

}  // namespace

cudaError_t launch_collect(std::span<const Byte* const> sources, std::size_t nbytes, Byte* to,
                           cudaStream_t stream) {
  Collected list{};
  std::copy(sources.begin(), sources.end(), list.sources);
  const std::size_t word_count = nbytes / kCollectAlignment;
  const dim3 grid(static_cast<unsigned>((word_count - 1) / kCollectThreads + 1),
                  static_cast<unsigned>(sources.size()));
  collect_kernel<<<grid, kCollectThreads, 0, stream>>>(list, word_count,
                                                       reinterpret_cast<uint4*>(to));
  return cudaGetLastError();
}

}  // namespace slab
