#include "tools/plot/grid.hpp"

#include <algorithm>

#include "tools/common/progress.hpp"
#include "tools/plot/reduced_type.hpp"

namespace h5slab::tools {
namespace {

// Says which elements are taken along one axis of the picture, and into which of its cells they go.
class Binning {
 public:
  Binning(std::uint64_t length, std::size_t most_cells)
      : length_(length), cells_(std::min<std::uint64_t>(length, most_cells)) {}

  [[nodiscard]] std::size_t cells() const { return cells_; }
  [[nodiscard]] std::uint64_t least_per_cell() const { return length_ / cells_; }

  [[nodiscard]] std::uint64_t length() const { return length_; }

  // From now on, each cell takes only its first `run` elements.
  void sample(std::uint64_t run, h5slab_axis& axis) {
    if (run >= least_per_cell()) return;
    for (std::size_t cell = 0; cell < cells_; ++cell) {
      for (std::uint64_t i = 0; i < run; ++i) {
        indices_.push_back(axis.start + (start_of(cell) + i) * axis.step);
      }
    }
    length_ = indices_.size();
    axis = {0, 1, length_, indices_.data()};
  }

  [[nodiscard]] std::uint64_t start_of(std::size_t cell) const {
    return least_per_cell() * cell + length_ % cells_ * cell / cells_;
  }

 private:
  std::uint64_t length_;
  std::size_t cells_;
  Extents indices_;
};

// The grid has its rows and columns, and gets its cells.
void reduce_into_cells(const Query& query, const ReducedType& type, const Space& space,
                       const Extents& result_shape, Grid& grid) {
  const std::size_t count = grid.rows * grid.columns;
  std::vector<double> least(count);
  std::vector<double> greatest(count);
  std::vector<double> sums(count);
  std::vector<std::uint64_t> counts(count);
  Progress progress(query.dataset.object().info().path);
  const h5slab_read_options reading = progress.watching(query.options);
  auto options = defaults<h5slab_reduce_options>();
  options.read = &reading;
  options.skips_nans = options.skips_infinities = 1;
  options.takes_magnitudes = type.is_magnitude ? 1 : 0;
  query.dataset.reduce({statistic(H5SLAB_STATISTIC_MIN, std::span(least)),
                        statistic(H5SLAB_STATISTIC_MAX, std::span(greatest)),
                        statistic(H5SLAB_STATISTIC_SUM, std::span(sums)),
                        statistic(H5SLAB_STATISTIC_COUNT, std::span(counts))},
                       {&type.type, &space, result_shape, &options});
  grid.cells.resize(count);
  for (std::size_t i = 0; i < count; ++i) {
    if (counts[i] > 0) grid.cells[i] = {least[i], greatest[i], sums[i], counts[i]};
    grid.all.include(grid.cells[i]);
  }
}

}  // namespace

std::vector<std::size_t> long_axes(const Query& query) {
  std::vector<std::size_t> found;
  for (std::size_t axis = 0; axis < query.axes.size(); ++axis) {
    if (query.axes[axis].count > 1) found.push_back(axis);
  }
  return found;
}

Grid read_grid(const Query& query, const GridRequest& request) {
  constexpr std::uint64_t kLongestRun = 1024;
  const ReducedType type = reduced_type(query.dataset.type(), request.field);
  const std::vector<std::size_t> shown = long_axes(query);
  std::vector<h5slab_axis> axes = query.axes;
  Binning rows(shown.size() == 2 ? axes[shown[0]].count : 1, request.most_rows);
  Binning columns(shown.empty() ? 1 : axes[shown.back()].count, request.most_columns);
  const std::uint64_t most_elements = request.most_nbytes / query.dataset.type().nbytes();
  if (query.space.selected_count() > most_elements && !shown.empty()) {
    // A longer run costs next to nothing along a row, and another row may cost more chunks.
    if (shown.size() == 2) rows.sample(1, axes[shown[0]]);
    const std::uint64_t run = most_elements / rows.cells() / columns.cells();
    columns.sample(std::clamp<std::uint64_t>(run, 1, shown.size() == 2 ? 8 : kLongestRun),
                   axes[shown.back()]);
  }
  Extents result_shape(axes.size(), 1);
  if (shown.size() == 2) result_shape[shown[0]] = rows.cells();
  if (!shown.empty()) result_shape[shown.back()] = columns.cells();
  Space space = query.space.copy();
  space.select_axes(axes);
  Grid grid{rows.cells(), columns.cells(), {}, {}, space.selected_count()};
  reduce_into_cells(query, type, space, result_shape, grid);
  return grid;
}

}  // namespace h5slab::tools
