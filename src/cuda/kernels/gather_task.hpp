// The work of the kernels that walk patterns. One launch serves the patterns of many chunks.
#pragma once

#include <cstdint>

#include "codec/device/bit_layout.hpp"
#include "read/copy_nest.hpp"

namespace slab {

// A thread block takes this many consecutive elements of one task.
inline constexpr std::uint32_t kElementsPerBlock = 2048;
inline constexpr std::uint32_t kThreadsPerBlock = 256;

// A CopyNest as a kernel sees it. All pointers are to device memory.
struct GatherTask {
  const Byte* from;
  const BitLayout* layout;  // If this is not null, offsets in the source count elements.
  const CopyLoop* loops;
  std::ptrdiff_t from_offset;
  std::ptrdiff_t to_offset;
  std::ptrdiff_t byte_step;
  std::uint32_t loop_count;
  std::uint32_t element_count;
  std::uint32_t first_block;  // All earlier tasks together have so many blocks.
};

// The tasks of one launch.
struct GatherBatch {
  const GatherTask* tasks;
  std::uint32_t task_count;
  std::uint32_t block_count;

  // The first tells whether each task is one strided row of plain elements. If so, the second is
  // the OR of all their source addresses, target offsets and steps, which tells how they are
  // aligned.
  bool has_only_rows;
  std::uint64_t address_bits;
};

#ifdef __CUDACC__

__device__ inline const GatherTask& task_of_block(const GatherBatch& batch) {
  std::uint32_t first = 0;
  for (std::uint32_t end = batch.task_count; end - first > 1;) {
    const std::uint32_t middle = (first + end) / 2;
    (batch.tasks[middle].first_block <= blockIdx.x ? first : end) = middle;
  }
  return batch.tasks[first];
}

struct ElementOffsets {
  std::ptrdiff_t from;
  std::ptrdiff_t to;
};

__device__ inline ElementOffsets offsets_of(const GatherTask& task, std::uint32_t element) {
  ElementOffsets offsets{task.from_offset, task.to_offset};
  for (std::uint32_t k = task.loop_count; k-- > 0;) {
    const CopyLoop& loop = task.loops[k];
    const auto count = static_cast<std::uint32_t>(loop.count);
    const std::uint32_t outer = k == 0 ? 0 : element / count;
    offsets.from += loop.from_offset(element - outer * count);
    offsets.to += loop.to_offset(element - outer * count);
    element = outer;
  }
  return offsets;
}

#endif

}  // namespace slab
