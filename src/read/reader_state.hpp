#pragma once

#include <memory>

#include "format/index/chunk_index.hpp"
#include "read/page_cache.hpp"
#include "select/piece.hpp"

namespace slab {

// What a reader of one dataset builds up. A small read leaves it to the next, for which making it
// anew would be most of the work.
struct ReaderState {
  std::uint64_t refresh_count = 0;  // The container's, when it was begun.
  std::unique_ptr<ChunkIndex> index;
  PieceList pieces;
  PageCache pages{0};  // It has room once the trail has been left.
};

}  // namespace slab
