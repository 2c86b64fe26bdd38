#include "tools/plot/grid.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "tools/common/column.hpp"
#include "tools/common/progress.hpp"
#include "tools/common/storage.hpp"
#include "tools/common/text.hpp"
#include "tools/plot/written_boxes.hpp"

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

  [[nodiscard]] std::size_t cell_of(std::uint64_t position) const {
    std::size_t low = 0;
    for (std::size_t high = cells_; high - low > 1;) {
      const std::size_t middle = (low + high) / 2;
      (start_of(middle) <= position ? low : high) = middle;
    }
    return low;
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

std::vector<h5slab_axis> axes_of(const Box& box, std::vector<h5slab_axis> axes,
                                 const std::vector<std::size_t>& shown) {
  for (const std::size_t i : shown) {
    const Run& run = box[i == shown.back() ? 1 : 0];
    axes[i].start += run.begin * axes[i].step;
    axes[i].count = run.size();
  }
  return axes;
}

// Puts the elements of a slice into the cells, box by box.
class GridFiller {
 public:
  GridFiller(const Query& query, const Type& type, const Binning& rows, const Binning& columns,
             double total)
      : query_(query),
        type_(type),
        rows_(rows),
        columns_(columns),
        cells_(rows.cells() * columns.cells()),
        read_counts_(cells_.size()),
        progress_(query.dataset.object().info().path, total) {}

  // The axes select the box.
  void read(const Box& box, const std::vector<h5slab_axis>& axes) {
    constexpr std::size_t kLeastBatchNbytes = 8 << 20;
    Space space = query_.space.copy();
    space.select_axes(axes);
    const Read how{.memory_type = &type_, .file_space = &space, .options = &query_.options};
    const std::uint64_t count = space.selected_count();
    if (count <= kLeastBatchNbytes / type_.nbytes()) {
      buffer_.resize(count * type_.nbytes());
      query_.dataset.read(buffer_.data(), buffer_.size(), how);
      return add(box, 0, count, buffer_.data());
    }
    Batches batches = query_.dataset.batches(
        choose_batch_nbytes(query_.dataset, type_, axes, kLeastBatchNbytes), how);
    while (const auto batch = batches.next()) add(box, batch->first, batch->count, batch->data);
  }

  // What was not read was never written.
  std::vector<Cell> finish() && {
    std::optional<Cell> fill;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      const std::size_t row = i / columns_.cells();
      const std::size_t column = i % columns_.cells();
      const std::uint64_t unwritten =
          (rows_.start_of(row + 1) - rows_.start_of(row)) *
              (columns_.start_of(column + 1) - columns_.start_of(column)) -
          read_counts_[i];
      if (unwritten == 0) continue;
      if (!fill) fill = fill_value();
      cells_[i].include({fill->least, fill->greatest, fill->sum * static_cast<double>(unwritten),
                         fill->count * unwritten});
    }
    return std::move(cells_);
  }

 private:
  // The elements are those of the box from the `first`th on.
  void add(const Box& box, std::uint64_t first, std::uint64_t count, const void* elements) {
    const Column numbers(type_, elements);
    std::size_t row = 0;
    std::size_t column = 0;
    for (std::uint64_t done = 0; done < count; ++column) {
      const std::uint64_t x = box[1].begin + (first + done) % box[1].size();
      if (done == 0 || x == box[1].begin) {
        row = rows_.cell_of(box[0].begin + (first + done) / box[1].size());
        column = columns_.cell_of(x);
      }
      const std::uint64_t end =
          std::min(count, done + std::min(box[1].end, columns_.start_of(column + 1)) - x);
      const std::size_t i = row * columns_.cells() + column;
      add_run(numbers, done, end, cells_[i]);
      read_counts_[i] += end - std::exchange(done, end);
    }
    progress_.advance(count);
  }

  [[nodiscard]] Cell fill_value() const {
    std::vector<char> element(type_.nbytes());
    if (query_.dataset.info().fill_time != H5SLAB_FILL_NEVER) {
      query_.dataset.fill_value().read(element.data(), element.size(), &type_);
    }
    Cell cell;
    add_run(Column(type_, element.data()), 0, 1, cell);
    return cell;
  }

  const Query& query_;
  const Type& type_;
  const Binning& rows_;
  const Binning& columns_;
  std::vector<Cell> cells_;
  std::vector<std::uint64_t> read_counts_;
  std::vector<char> buffer_;
  Progress progress_;
};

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
  const std::uint64_t count = rows.length() * columns.length();
  std::optional<std::vector<Box>> boxes;
  if (count > 1 && count == query.space.selected_count()) boxes = written_boxes(query, shown);
  if (!boxes) boxes.emplace(1, Box{Run{0, rows.length()}, Run{0, columns.length()}});

  double to_read = 0;
  for (const Box& box : *boxes) to_read += static_cast<double>(box[0].size() * box[1].size());
  GridFiller filler(query, type, rows, columns, to_read);
  for (const Box& box : *boxes) filler.read(box, axes_of(box, axes, shown));
  Grid grid{rows.cells(), columns.cells(), std::move(filler).finish(), {}, count};
  for (const Cell& cell : grid.cells) grid.all.include(cell);
  return grid;
}

}  // namespace h5slab::tools
