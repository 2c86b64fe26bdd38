// From a chunk's coordinates to its place in the file.
#pragma once

#include <memory>

#include "format/dataset_header.hpp"

namespace slab {

// An index reads only the nodes that its look-ups pass through, and keeps the latest ones, so
// look-ups in ascending order cost next to nothing. It is for one thread, and cheap to open.
class ChunkIndex {
 public:
  ChunkIndex() = default;
  ChunkIndex(const ChunkIndex&) = delete;
  ChunkIndex& operator=(const ChunkIndex&) = delete;
  virtual ~ChunkIndex() = default;

  // `chunk` counts in chunks, and lies within the dataset. The location is as the index gives it,
  // and is not checked.
  virtual ChunkLocation find(Coordinates chunk) = 0;
};

// Borrows both arguments. A contiguous dataset gets an index of one chunk.
std::unique_ptr<ChunkIndex> open_chunk_index(const Container& file, const DatasetHeader& dataset);

// The indexes behind open_chunk_index.
std::unique_ptr<ChunkIndex> open_btree_v1_index(const Container& file,
                                                const DatasetHeader& dataset);

}  // namespace slab
