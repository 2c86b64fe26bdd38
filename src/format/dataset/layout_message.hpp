// Format specification IV.A.2.i, "The Data Layout Message".
//
// We follow libhdf5 where the specification differs. In version 4 the element's size is one more
// axis of the chunk, bit 1 of the flags (not bit 0) says that a single chunk is filtered, and an
// extensible array's page bits take one byte (not two).
#pragma once

#include <optional>

#include "format/block.hpp"
#include "format/chunk_location.hpp"
#include "format/global_heap.hpp"
#include "select/shape.hpp"

namespace slab {

// The values of both are those of the C API.
enum class LayoutClass : std::uint8_t { compact = 1, contiguous, chunked, virtual_dataset };
enum class IndexKind : std::uint8_t {
  none,
  btree_v1,
  single_chunk,
  implicit,
  fixed_array,
  extensible_array,
  btree_v2,
};

struct Layout {
  LayoutClass layout_class = LayoutClass::contiguous;
  Address address = kNoAddress;  // This is where the data or the chunk index lies.
  // This is the size of compact or contiguous data, which old files may not give.
  std::optional<std::uint64_t> nbytes;
  Block compact_data;
  GlobalHeapId mappings{kNoAddress, 0};  // Only a virtual dataset has these.

  Shape chunk_shape;
  std::uint64_t element_nbytes = 0;
  IndexKind index = IndexKind::none;
  bool edge_chunks_unfiltered = false;
  std::optional<ChunkLocation> filtered_single_chunk;
};

Layout parse_layout(const Block& message);

}  // namespace slab
