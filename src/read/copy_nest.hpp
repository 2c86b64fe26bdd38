// A copy nest is a pattern made concrete: loops that step through bytes. The host runs them here,
// and the CUDA kernels run the same loops.
#pragma once

#include "simd/gather.hpp"

namespace slab {

class Conversion;
struct BitLayout;

// Shows some consecutive elements of a chunk.
struct ChunkView {
  const Byte* data;  // It points to byte 0 of element `first`.
  Index first;
  std::ptrdiff_t element_step;  // It is 0 if the fill value stands for every element.
  std::ptrdiff_t byte_step;     // It means what it does in GatherSource.

  // These are only for a sink that gathers on the device. With a layout, `first` is 0 and both
  // steps are 1, so that offsets count elements.
  const BitLayout* layout = nullptr;
  bool is_on_device = false;

  [[nodiscard]] bool is_unwritten() const { return element_step == 0; }
};

struct CopyLoop {
  Index count;
  std::ptrdiff_t from_step;
  std::ptrdiff_t to_step;
  const OffsetPair* from_pairs;  // These two are as in GatherSource and GatherTarget.
  const OffsetPair* to_pairs;

  [[nodiscard]] constexpr std::ptrdiff_t from_offset(Index i) const {
    return (from_pairs != nullptr ? from_pairs[i].chunk : i) * from_step;
  }
  [[nodiscard]] constexpr std::ptrdiff_t to_offset(Index i) const {
    return (to_pairs != nullptr ? to_pairs[i].memory : i) * to_step;
  }
};

struct CopyNest {
  // `pattern` has been placed, and the target's elements have `to_size` bytes.
  CopyNest(const ChunkView& chunk, const Pattern& pattern, Index to_size)
      : from_offset((pattern.chunk_offset - chunk.first) * chunk.element_step),
        to_offset(pattern.memory_offset * to_size),
        byte_step(chunk.byte_step) {
    for (const Loop& loop : pattern.loops) {
      loops.push_back({loop.count, loop.chunk_step * chunk.element_step, loop.memory_step * to_size,
                       loop.pairs, loop.pairs});
    }
  }

  // These two copy in two moves, by way of elements of `size` bytes that are packed in the order of
  // the loops. They return the nest that packs the elements, and the one that unpacks them.
  [[nodiscard]] CopyNest packing(Index size) const;
  [[nodiscard]] CopyNest unpacking(Index size) const;

  // Returns whether the target is one ascending run of elements of `size` bytes.
  [[nodiscard]] bool fills_one_run(Index size) const;

  void run(const Byte* from, Byte* to, const Conversion& conversion) const;

  std::ptrdiff_t from_offset;
  std::ptrdiff_t to_offset;
  std::ptrdiff_t byte_step;
  FixedVector<CopyLoop, kMaxLoops> loops;  // The outermost comes first.
};

}  // namespace slab
