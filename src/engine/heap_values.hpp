// The contents of variable-length elements. Such an element is stored as a descriptor: how many
// items it has, and the ID of the object in the global heap that holds them.
#pragma once

#include "engine/column.hpp"
#include "format/global_heap.hpp"
#include "simd/gather.hpp"

namespace slab {

struct Descriptor {
  std::uint32_t length;
  GlobalHeapId id;

  // A null element has no items, whatever its length says.
  static Descriptor at(const Byte* element, Widths widths);

  // Fails unless the heap's object has the size that the descriptor claims.
  void check(Bytes object, Index item_nbytes) const;
};

// Sets the offsets and the validity of `column` from its descriptors, and returns all their items,
// one after another, as the file stores them. `threads` is the most to use, or 0 for the default.
Buffer fetch_items(const Container& file, const Source& descriptors, Index item_nbytes, int threads,
                   Column& column);

}  // namespace slab
