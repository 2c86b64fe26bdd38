// Format specification VII, "Appendix C: Types of Indexes for Dataset Chunks".
//
// A chunk index leads from a chunk's coordinates to its place in the file.
#pragma once

#include <memory>
#include <span>

#include "format/dataset/dataset_header.hpp"

namespace slab {

using ChunkVisitor = FunctionRef<void(Coordinates chunk, const ChunkLocation&)>;

struct ChunkLookup {
  Coordinates chunk;
  std::size_t tag;           // The caller knows the look-up by this, wherever it is moved.
  ChunkLocation location{};  // It must start out as unwritten.
};

// Puts look-ups in the row-major order of their chunks.
void sort_by_chunk(std::span<ChunkLookup> lookups);

// An index reads only the nodes that its look-ups pass through, and keeps the latest ones, so
// look-ups in ascending order cost next to nothing. It serves one thread, and is cheap to open.
class ChunkIndex {
 public:
  ChunkIndex() = default;
  ChunkIndex(const ChunkIndex&) = delete;
  ChunkIndex& operator=(const ChunkIndex&) = delete;
  virtual ~ChunkIndex() = default;

  // `chunk` counts in chunks, and lies within the dataset. The location is as the index gives it,
  // and is not checked.
  virtual ChunkLocation find(Coordinates chunk) = 0;

  // Does what find() does for each look-up, but reads the index a level at a time. It may reorder
  // them. If it fails, `current` is the position of one that met the fault.
  virtual void find_many(std::span<ChunkLookup> lookups, std::size_t& current);

  // Visits the chunks that were written, in the index's own order. Some may lie outside the
  // dataset.
  virtual void for_each(ChunkVisitor visit) = 0;

  // Visits the bytes that the index itself occupies.
  virtual void for_each_run(const NodeSizes& /*sizes*/, RunVisitor /*visit*/) {}
};

// Borrows both arguments. A contiguous dataset gets an index of one chunk.
std::unique_ptr<ChunkIndex> open_chunk_index(const Container& file, const DatasetHeader& dataset);

// open_chunk_index() chooses among these.
using OpenIndex = std::unique_ptr<ChunkIndex>(const Container& file, const DatasetHeader& dataset);
OpenIndex open_btree_v1_index;
OpenIndex open_implicit_index;
OpenIndex open_fixed_array_index;
OpenIndex open_extensible_array_index;
OpenIndex open_btree_v2_index;

// The arrays and the version 2 B-tree store a location in this way: an address, and for filtered
// chunks a size and a mask. The size takes what is left, which depends on the layout message's
// version.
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
