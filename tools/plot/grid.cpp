#include "tools/plot/grid.hpp"

#include <algorithm>
#include <array>

#include "tools/common/column.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/storage.hpp"
#include "tools/common/text.hpp"

namespace h5slab::tools {
namespace {

// Which elements are taken along one axis of the picture, and into which of its cells they go.
class Binning {
 public:
  Binning(std::uint64_t length, std::size_t most_cells)
      : length_(length), cells_(std::min<std::uint64_t>(length, most_cells)) {}

  [[nodiscard]] std::size_t cells() const { return cells_; }
  [[nodiscard]] std::uint64_t least_per_cell() const { return length_ / cells_; }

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

Type plotted_type(const Type& stored, const std::string& field) {
  const h5slab_type_info info = stored.info();
  if (field.empty() && is_complex_pair(stored)) return output_type(stored, OutputFormat::text);
  if (info.type_class == H5SLAB_CLASS_COMPOUND) {
    std::vector<std::string> names;
    std::string all;
    for (std::size_t i = 0; i < info.member_count; ++i) {
      const std::string name = stored.member(i).name;
      if (field == name || field.starts_with(name + ".")) {
        const Type inner =
            plotted_type(stored.field_type(i), field == name ? "" : field.substr(name.size() + 1));
        return Type::compound({{name.c_str(), inner.get(), 0, nullptr}});
      }
      all += (i > 0 ? ", " : "") + quote(names.emplace_back(stored.member(i).name));
    }
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
                fmt::format("--field must name one of {}{}", all,
                            field.empty() ? "" : suggestion(field, names)));
  }
  if (!field.empty()) {
    throw Error(H5SLAB_ERROR_BAD_ARGUMENT, fmt::format("{} has no fields", info.description));
  }
  if (info.type_class <= H5SLAB_CLASS_ENUM) return output_type(stored, OutputFormat::text);
  throw Error(H5SLAB_ERROR_BAD_ARGUMENT,
              fmt::format("expected numbers to plot, found {}", info.description));
}

// The column is packed, so its numbers lie one after another.
void add_run(const Column& column, std::uint64_t begin, std::uint64_t end, Cell& cell) {
  if (column.children().size() == 1) return add_run(column.children()[0], begin, end, cell);
  const bool is_pair = column.children().size() == 2;
  const bool is_complex = is_pair || column.info().type_class == H5SLAB_CLASS_COMPLEX;
  (is_pair ? column.children()[0] : column).with_number_type([&]<class T>(T) {
    const auto load = [&](std::uint64_t i) { return static_cast<double>(column.load<T>(0, i)); };
    Cell sum = cell;
    for (std::uint64_t i = begin; i < end; ++i) {
      const double value = is_complex ? std::hypot(load(2 * i), load(2 * i + 1)) : load(i);
      if (std::isfinite(value)) {
        sum = {std::min(sum.least, value), std::max(sum.greatest, value), sum.sum + value,
               sum.count + 1};
      }
    }
    cell = sum;
  });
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
  const Type type = plotted_type(query.dataset.type(), request.field);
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
  Space space = query.space.copy();
  space.select_axes(axes);

  Grid grid{rows.cells(),
            columns.cells(),
            std::vector<Cell>(rows.cells() * columns.cells()),
            {},
            space.selected_count()};
  const std::uint64_t row_length = columns.start_of(grid.columns);
  Progress progress(query.dataset.object().info().path, static_cast<double>(grid.read_count));
  Batches batches = query.dataset.batches(
      choose_batch_nbytes(query.dataset, type, axes, 8 << 20),
      {.memory_type = &type, .file_space = &space, .options = &query.options});
  std::size_t row = 0;
  std::size_t column = 0;
  while (const auto batch = batches.next()) {
    const Column numbers(type, batch->data);
    for (std::uint64_t done = 0; done < batch->count;) {
      const std::uint64_t x = (batch->first + done) % row_length;
      while ((batch->first + done) / row_length >= rows.start_of(row + 1)) ++row;
      column = x == 0 ? 0 : column + (x == columns.start_of(column + 1) ? 1 : 0);
      const std::uint64_t end = std::min(batch->count, done + columns.start_of(column + 1) - x);
      add_run(numbers, done, end, grid.cells[row * grid.columns + column]);
      done = end;
    }
    progress.advance(batch->count);
  }
  for (const Cell& cell : grid.cells) {
    grid.all = {std::min(grid.all.least, cell.least), std::max(grid.all.greatest, cell.greatest),
                grid.all.sum + cell.sum, grid.all.count + cell.count};
  }
  return grid;
}

}  // namespace h5slab::tools
