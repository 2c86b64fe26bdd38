#include "query/reduce/cell_grid.hpp"

#include <algorithm>

#include "select/selection_part.hpp"

namespace slab {
namespace {

// Grows a cell from one tile, by whole tiles along one axis after another.
class CellGrowth {
 public:
  CellGrowth(std::span<const CutAxis> axes, const CellLimits& limits)
      : axes_(axes), limits_(limits), tiles_(axes.size(), 1) {}

  [[nodiscard]] const Shape& tiles() const { return tiles_; }

  [[nodiscard]] Index size() const {
    Index size = 1;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) size *= length(axis);
    return size;
  }

  [[nodiscard]] Index outputs() const {
    Index outputs = 1;
    for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
      outputs *= axes_[axis].output_at(length(axis) - 1) + 1;
    }
    return outputs;
  }

  // Later axes come first, since their chunks are neighbours in the file.
  void grow_in_file_order(Index share_of_limits) {
    for (std::size_t axis = axes_.size(); axis-- > 0;) {
      const Index factor = room() / share_of_limits;
      grow(axis, axes_[axis].is_reduced() ? factor : std::min(factor, limits_.outputs / outputs()));
    }
  }

  void deepen() {
    for (std::size_t axis = axes_.size(); axis-- > 0;) {
      if (axes_[axis].is_kept()) continue;
      grow(axis, std::min(room(), ceil_div(limits_.depth, size() / outputs())));
    }
  }

 private:
  [[nodiscard]] Index length(std::size_t axis) const {
    return std::min(tiles_[axis] * axes_[axis].positions_per_tile(), axes_[axis].size());
  }

  // Returns how many times as large the cell may still become.
  [[nodiscard]] Index room() const {
    return std::min(limits_.elements / size(), limits_.tiles / element_count(tiles_));
  }

  void grow(std::size_t axis, Index factor) {
    tiles_[axis] = std::min(tiles_[axis] * std::max<Index>(factor, 1), axes_[axis].tile_count());
  }

  std::span<const CutAxis> axes_;
  CellLimits limits_;
  Shape tiles_;
};

}  // namespace

Shape sizes_of(const Box& box) {
  Shape sizes;
  for (const Interval& interval : box) sizes.push_back(interval.size());
  return sizes;
}

Box box_around(const Box& a, const Box& b) {
  Box both;
  for (std::size_t axis = 0; axis < a.size(); ++axis) {
    both.push_back({std::min(a[axis].begin, b[axis].begin), std::max(a[axis].end, b[axis].end)});
  }
  return both;
}

CellGrid::CellGrid(const Space& space, const StorageSurvey& storage, Coordinates result_shape,
                   const CellLimits& limits)
    : space_(space),
      product_(std::get_if<Product>(&space.selection())),
      ordinals_(Slice::range(0, space.selected_count())) {
  for (std::size_t axis = 0; axis < result_shape.size(); ++axis) {
    if (is_of_ordinals()) {
      axes_.emplace_back(ordinals_, AxisTiles(), result_shape[axis]);
    } else {
      axes_.emplace_back(product_->axes[axis], storage.tiles[axis], result_shape[axis]);
    }
  }
  cut_axes(limits);
  for (const bool wants_kept : {true, false}) {
    for (Index axis = 0; axis < std::ssize(axes_); ++axis) {
      if (axes_[axis].is_kept() != wants_kept) continue;
      axis_of_digit_.push_back(axis);
      counts_.push_back(axes_[axis].stretch_count());
      if (!wants_kept) cells_per_group_ *= counts_.back();
    }
  }
}

void CellGrid::cut_axes(const CellLimits& limits) {
  CellGrowth growth(axes_, limits);
  growth.grow_in_file_order(4);  // Tiny chunks must share their requests, whatever is reduced.
  growth.deepen();
  growth.grow_in_file_order(1);
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) axes_[axis].cut(growth.tiles()[axis]);
  cell_size_ = growth.size();
  outputs_per_cell_ = growth.outputs();
  tiles_per_cell_ = element_count(growth.tiles());
}

// The box takes `count` stretches at the last digit, and all at the digits after it.
Box CellGrid::positions_of(Coordinates digits, std::size_t last_digit, Index count) const {
  Box box(axes_.size(), {});
  for (std::size_t k = 0; k < digits.size(); ++k) {
    const CutAxis& axis = axes_[axis_of_digit_[k]];
    const Index end = k > last_digit ? counts_[k] : digits[k] + (k == last_digit ? count : 1);
    box[axis_of_digit_[k]] = {axis.start_of(digits[k]), axis.start_of(end)};
  }
  return box;
}

Box CellGrid::cell(Index number) const {
  return positions_of(coordinates_at(number, counts_), counts_.size(), 1);
}

void CellGrid::for_each_box(Interval cells, FunctionRef<void(const Box&)> visit) const {
  const Shape weights = row_major_steps(counts_);
  while (cells.size() > 0) {
    const Shape digits = coordinates_at(cells.begin, counts_);
    std::size_t k = 0;
    while (cells.begin % weights[k] != 0 || weights[k] > cells.size()) ++k;
    const Index count = std::min(cells.size() / weights[k], counts_[k] - digits[k]);
    visit(positions_of(digits, k, count));
    cells.begin += count * weights[k];
  }
}

void CellGrid::for_each_cell(const Box& stretches, FunctionRef<void(Index)> visit) const {
  const auto descend = [&](const auto& self, std::size_t k, Index number) -> void {
    if (k == counts_.size()) return visit(number);
    const Interval along = stretches[axis_of_digit_[k]];
    for (Index i = along.begin; i < along.end; ++i) self(self, k + 1, number * counts_[k] + i);
  };
  descend(descend, 0, 0);
}

Box CellGrid::window_of(const Box& positions) const {
  Box window;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    window.push_back({axes_[axis].output_at(positions[axis].begin),
                      axes_[axis].output_at(positions[axis].end - 1) + 1});
  }
  return window;
}

Selection CellGrid::selection_of(const Box& positions) const {
  if (is_of_ordinals()) {
    return selection_part(space_.selection(), space_.shape(), space_.shape(), positions[0].begin,
                          positions[0].size());
  }
  Product product;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    product.axes.push_back(axes_[axis].part(positions[axis]));
  }
  return product;
}

}  // namespace slab
