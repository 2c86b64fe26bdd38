// Goes through a dataset in blocks that fit in memory and end where its chunks end.
#pragma once

#include <span>

#include "base/function_ref.hpp"
#include "file/dataset.hpp"
#include "read/read.hpp"
#include "values/column.hpp"

namespace slab {

// The fields mean what they do in h5slab_block_options. An empty shape stands for single elements.
struct BlockOptions {
  Shape chunk_shape{};
  Shape other_chunk_shape{};
  std::uint64_t element_nbytes = 1;
  std::uint64_t nbytes = 16 * kMiB;
  std::uint64_t max_nbytes = 128 * kMiB;
  bool in_row_order = false;
};

// Returns the size to plan with. How long strings and lists are shows only when they are read.
std::uint64_t assumed_nbytes(const Datatype& type);

// Returns an empty shape unless the dataset is chunked.
inline const Shape& chunk_shape_of(const Dataset& dataset) {
  return dataset.header().layout.chunk_shape;
}

// Visits the chunks that lie in the dataset's own file. The caller holds a DatasetAccess for stored
// chunks, as it does for measure_written().
void for_each_written_chunk(const Dataset& now, ChunkVisitor visit);

// How much of a dataset has been written, for reporting progress.
struct WrittenAmount {
  Index count = 0;           // It counts elements, and an edge chunk as if it were whole.
  std::uint64_t nbytes = 0;  // It counts the bytes as they are stored.

  // Returns the share of the bytes that stands for so many of the elements.
  [[nodiscard]] std::uint64_t nbytes_of(Index done) const;
};

// A dataset that stores no chunks of its own counts as written in full.
WrittenAmount measure_written(const Dataset& now);

// A grid of equal boxes over an extent.
class BlockGrid {
 public:
  BlockGrid(const Extent& extent, BlockOptions options);

  [[nodiscard]] const Shape& block_shape() const { return block_; }

  // Passes `visit` a space with each block selected, and holds no FileAccess meanwhile. Unless
  // `written_in` is empty, it may leave out chunks that none of those datasets has written.
  void for_each(std::span<const Dataset* const> written_in,
                FunctionRef<void(const Space&)> visit) const;

 private:
  // Appends the numbers of the cells that the dataset's written chunks touch. Returns false instead
  // if every cell must be visited.
  [[nodiscard]] bool add_written_cells(const Dataset& dataset, std::vector<Index>& cells) const;

  // Selects one of the boxes of that shape, by its row-major number. Returns its element count.
  Index select(const Shape& box, Index number, bool is_added, Space& space) const;

  Extent extent_;
  Shape cell_;  // A block is made of these boxes, which are whole chunks.
  Shape block_;
};

// Reads a dataset's blocks in its own type, into memory that it uses again for the next.
class BlockReader {
 public:
  // Borrows the dataset. Strings and lists come in parts of at most `part_nbytes`.
  BlockReader(const Dataset& dataset, int threads, std::uint64_t part_nbytes = 16 * kMiB);

  // Returns the elements, which must have a fixed size. They are valid until the next call.
  Bytes read_elements(const Space& block);

  // Passes the block's consecutive parts to `use`, and holds no FileAccess meanwhile.
  void read_columns(const Space& block, FunctionRef<void(const Space& part, const Column&)> use);

 private:
  const Dataset& dataset_;
  ReadOptions options_;
  std::uint64_t part_nbytes_;
  Buffer elements_;
};

}  // namespace slab
