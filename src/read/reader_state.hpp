#pragma once

#include <memory>

#include "file/dataset.hpp"
#include "format/index/chunk_index.hpp"
#include "read/page_cache.hpp"
#include "select/piece.hpp"

namespace slab {

// What a reader of one dataset builds up. A small read leaves it to the next, for which making it
// anew would be most of the work.
struct ReaderState {
  std::uint64_t snapshot_version = 0;
  std::unique_ptr<ChunkIndex> index;
  PieceList pieces;
  PageCache pages{0};  // It has room once the state has been left to a later read.
};

// Returns the state that the dataset's last small read left, or else a new one.
std::unique_ptr<ReaderState> take_reader_state(const Dataset& dataset);

// Keeps the state for the next read, unless the file may change or the caches need the room.
void leave_reader_state(const Dataset& dataset, std::unique_ptr<ReaderState> state);

}  // namespace slab
