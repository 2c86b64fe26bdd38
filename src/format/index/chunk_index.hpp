// Format specification VII, "Appendix C: Types of Indexes for Dataset Chunks".
//
// From a chunk's coordinates to its place in the file.
#pragma once

#include <memory>

#include "format/dataset/dataset_header.hpp"

namespace slab {

using ChunkVisitor = FunctionRef<void(Coordinates chunk, const ChunkLocation&)>;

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

  // Visits the chunks that were written, in the index's own order. Some may lie outside the
  // dataset.
  virtual void for_each(ChunkVisitor visit) = 0;

  // The index's own bytes.
  virtual void for_each_run(const NodeSizes& /*sizes*/, RunVisitor /*visit*/) {}
};

// Borrows both arguments. A contiguous dataset gets an index of one chunk.
std::unique_ptr<ChunkIndex> open_chunk_index(const Container& file, const DatasetHeader& dataset);

// The indexes behind open_chunk_index.
using OpenIndex = std::unique_ptr<ChunkIndex>(const Container& file, const DatasetHeader& dataset);
OpenIndex open_btree_v1_index;
OpenIndex open_implicit_index;
OpenIndex open_fixed_array_index;
OpenIndex open_extensible_array_index;
OpenIndex open_btree_v2_index;

// How the arrays and the version 2 B-tree store a location: an address, and for filtered chunks a
// size and a mask. The size takes what is left, which depends on the layout message's version.
class LocationFormat {
 public:
  // `about` is rejected if no location can have `nbytes`.
  LocationFormat(const DatasetHeader& dataset, std::size_t nbytes, const Block& about);

  [[nodiscard]] std::size_t nbytes() const { return nbytes_; }

  ChunkLocation read(Cursor& cursor) const {
    const Address address = cursor.address();
    if (size_nbytes_ == 0) return {address, chunk_nbytes_};
    const std::uint64_t stored_nbytes = cursor.number(size_nbytes_);
    return {address, stored_nbytes, cursor.u32()};
  }

 private:
  std::size_t nbytes_;
  std::size_t size_nbytes_ = 0;
  std::uint64_t chunk_nbytes_;
};

}  // namespace slab
