// The kernels of queries have grids that stride over their elements.
#pragma once

#include <algorithm>

#include "cuda/query/query_work.hpp"
#include "device/query.hpp"

namespace slab {

inline constexpr int kQueryBlockSize = 256;
inline constexpr unsigned kWholeWarp = ~0U;

// This is ceil_div(count, size). nvcc cannot compile the fmt that base/arithmetic.hpp brings.
inline Index groups_of(Index size, Index count) {
  return (count + size - 1) / size;
}

__device__ inline Index first_element() {
  return Index{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ inline Index element_stride() {
  return Index{gridDim.x} * blockDim.x;
}

// Queues the kernel with a thread for each element, up to a limit beyond which threads take
// several.
template <class... Parameters, class... Arguments>
void launch_over(Index elements, const QueryWork& work, void (*kernel)(Parameters...),
                 Arguments... arguments) {
  constexpr Index kMaxBlocks = 1 << 16;
  if (elements == 0) return;
  const auto blocks =
      static_cast<unsigned>(std::min(groups_of(kQueryBlockSize, elements), kMaxBlocks));
  kernel<<<blocks, kQueryBlockSize, 0, work.stream()>>>(arguments...);
  check_cuda(cudaGetLastError(), "start a query's kernel");
}

// Calls `use` with the widest word that elements of this size are made of.
template <class Use>
void with_word_for(Index size, const Use& use) {
  if (size % 8 == 0) return use(std::uint64_t{});
  if (size % 4 == 0) return use(std::uint32_t{});
  if (size % 2 == 0) return use(std::uint16_t{});
  use(Byte{});
}

}  // namespace slab
