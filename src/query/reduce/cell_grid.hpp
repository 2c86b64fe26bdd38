// A reduction cuts its selection into cells: boxes of whole chunks, each of which is read densely
// and reduced while it is still in the cache. The cells that feed the same outputs form a group.
// Nothing here depends on the number of threads, and so neither does the order of any sum.
//
// Points and unions of hyperslabs have no axes, and count as one of their ordinals.
#pragma once

#include "query/reduce/storage_survey.hpp"

namespace slab {

// A box has an interval on each axis: of positions in a cell, and of outputs in a window.
using Box = FixedVector<Interval, kMaxRank>;

Shape sizes_of(const Box& box);

// Returns the smallest box that holds both.
Box box_around(const Box& a, const Box& b);

// Cells are no larger than this, unless one tile is.
struct CellLimits {
  Index elements;
  Index outputs;
  Index tiles;
  Index depth;  // Where it can, a cell gives each of its outputs at least so many elements.
};

class CellGrid {
 public:
  // Borrows the space, which selects at least one element. `result_shape` has a length for each of
  // the grid's axes.
  CellGrid(const Space& space, const StorageSurvey& storage, Coordinates result_shape,
           const CellLimits& limits);
  CellGrid(const CellGrid&) = delete;
  CellGrid& operator=(const CellGrid&) = delete;
  ~CellGrid() = default;

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] bool is_of_ordinals() const { return product_ == nullptr; }
  [[nodiscard]] std::span<const CutAxis> axes() const { return axes_; }

  // Cells are numbered group by group.
  [[nodiscard]] Index cell_count() const { return element_count(counts_); }
  [[nodiscard]] Index cells_per_group() const { return cells_per_group_; }

  // These three describe a cell of the usual size.
  [[nodiscard]] Index cell_size() const { return cell_size_; }
  [[nodiscard]] Index outputs_per_cell() const { return outputs_per_cell_; }
  [[nodiscard]] Index tiles_per_cell() const { return tiles_per_cell_; }

  [[nodiscard]] Box cell(Index number) const;

  // Visits a few boxes that together cover these cells, which are of one group.
  void for_each_box(Interval cells, FunctionRef<void(const Box&)> visit) const;

  // Visits the numbers of the cells that lie in these stretches.
  void for_each_cell(const Box& stretches, FunctionRef<void(Index)> visit) const;

  [[nodiscard]] Box window_of(const Box& positions) const;
  [[nodiscard]] Selection selection_of(const Box& positions) const;

 private:
  void cut_axes(const CellLimits& limits);
  [[nodiscard]] Box positions_of(Coordinates digits, std::size_t last_digit, Index count) const;

  const Space& space_;
  const Product* product_;
  AxisSelection ordinals_;
  std::vector<CutAxis> axes_;

  // A cell's number has a digit for each axis, with those of the kept axes first.
  Shape axis_of_digit_;
  Shape counts_;
  Index cells_per_group_ = 1;

  Index cell_size_ = 1;
  Index outputs_per_cell_ = 1;
  Index tiles_per_cell_ = 1;
};

}  // namespace slab
