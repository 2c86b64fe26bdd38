// A dataset's tiles, numbered in row-major order. They are the units of a scan and of its index.
#pragma once

#include "read/dataset_plan.hpp"

namespace slab {

class Tiling {
 public:
  struct Tile {
    Shape chunk;
    Interval stretch;       // These chunk offsets span the tile, from first element to last.
    PatternBuilder inside;  // This leaves out what lies past the dataset's edge.
  };

  // Elements that follow one another both in a chunk and in the dataset.
  struct Line {
    Index end;    // The line ends before this offset in the chunk.
    Index shift;  // Adding this to an offset in the chunk gives the flat index in the dataset.
  };

  // The dataset must have elements.
  explicit Tiling(const DatasetHeader& header);

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] Index tile_count() const { return element_count(counts_); }
  [[nodiscard]] Tile tile(Index number) const;

  // Both are about the element at `offset` in the chunk.
  [[nodiscard]] Index tile_at(Coordinates chunk, Index offset) const;
  [[nodiscard]] Line line_at(Coordinates chunk, Index offset) const;

  // These two are for a 1-D dataset.
  [[nodiscard]] Index tile_at_row(Index row) const { return grid_[0].tile_at(row); }
  [[nodiscard]] Index first_row_of(Index number) const { return grid_[0].tile(number).range.begin; }

 private:
  [[nodiscard]] Shape element_at(Coordinates chunk, Index offset) const;

  Shape shape_;
  Grid grid_;
  Shape counts_;
  Index line_size_ = 1;
};

// Visits the runs of consecutive chunk elements that make up the pattern.
void for_each_chunk_run(const Pattern& pattern, FunctionRef<void(Interval)> visit);

}  // namespace slab
