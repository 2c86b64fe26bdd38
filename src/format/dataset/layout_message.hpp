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
  Address address = kNoAddress;         // Of the data, or of the chunk index.
  std::optional<std::uint64_t> nbytes;  // Of compact or contiguous data; old files do not say.
  Block compact_data;
  GlobalHeapId mappings{kNoAddress, 0};  // Of a virtual dataset.

  Shape chunk_shape;
  std::uint64_t element_nbytes = 0;
  IndexKind index = IndexKind::none;
  bool edge_chunks_unfiltered = false;
  std::optional<ChunkLocation> filtered_single_chunk;
};

Layout parse_layout(const Block& message);

}  // namespace slab
