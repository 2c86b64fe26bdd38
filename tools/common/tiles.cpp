#include "tools/common/tiles.hpp"

#include <algorithm>
#include <numeric>

#include "tools/common/numbers.hpp"

namespace h5slab::tools {
namespace {

std::uint64_t divide_up(std::uint64_t a, std::uint64_t b) {
  return (a + b - 1) / b;
}

std::uint64_t volume_of(const Extents& box) {
  return std::accumulate(box.begin(), box.end(), std::uint64_t{1}, std::multiplies());
}

std::uint64_t box_count(const Extents& shape, const Extents& box) {
  std::uint64_t count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    count *= divide_up(shape[axis], box[axis]);
  }
  return count;
}

// How long strings and lists are shows only when they are read. Longer ones come in parts.
std::uint64_t assumed_nbytes(const Type& type) {
  return type.nbytes() + (type.info().has_variable_part != 0 ? 1024 : 0);
}

// One number for each axis, from 1 to the extent.
Extents clipped(Extents unit, const Extents& shape) {
  unit.resize(shape.size(), 1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    unit[axis] = std::max<std::uint64_t>(1, std::min(unit[axis], shape[axis]));
  }
  return unit;
}

}  // namespace

void TileSizes::declare(CommandLine& line, std::uint64_t buffers) {
  most_nbytes = (256 << 20) / buffers;
  line.option(
      "--memory", "SIZE",
      [this, buffers](const std::string& text) {
        most_nbytes = parse_size(text) / buffers;
        preferred_nbytes = std::min(preferred_nbytes, most_nbytes);
      },
      "The most for the elements in hand, as 64M or 1GiB. Default: 256M");
}

Tiling::Tiling(Extents shape, Extents unit, Extents other_unit, const Type& type,
               const TileSizes& sizes)
    : shape_(std::move(shape)), cell_(clipped(std::move(unit), shape_)) {
  const std::uint64_t element_nbytes = assumed_nbytes(type);
  // Lengthens `box` by whole multiples, from the last axis on.
  const auto grow = [&](Extents& box, const Extents& goal, std::uint64_t nbytes) {
    for (std::size_t axis = box.size(); axis-- > 0;) {
      const std::uint64_t room =
          std::max<std::uint64_t>(1, nbytes / element_nbytes / volume_of(box));
      const std::uint64_t wanted = std::max<std::uint64_t>(1, divide_up(goal[axis], box[axis]));
      box[axis] *= std::min(room, wanted);
      box = clipped(box, shape_);
    }
  };
  Extents common = clipped(std::move(other_unit), shape_);
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    const std::uint64_t factor = common[axis] / std::gcd(common[axis], cell_[axis]);
    common[axis] = std::min(factor, divide_up(shape_[axis], cell_[axis])) * cell_[axis];
  }
  tile_ = cell_;
  grow(tile_, common, sizes.most_nbytes);
  grow(tile_, shape_, sizes.preferred_nbytes);
}

Tiling Tiling::in_row_order(const Extents& shape, Extents unit, const Type& type,
                            const TileSizes& sizes) {
  Extents rows = shape;
  if (!unit.empty()) rows[0] = unit[0];
  rows = clipped(rows, shape);
  if (!unit.empty() && volume_of(rows) <= sizes.most_nbytes / assumed_nbytes(type)) {
    return {shape, rows, {}, type, sizes};
  }
  return {shape,
          {},
          {},
          type,
          {unit.empty() ? sizes.preferred_nbytes : sizes.most_nbytes, sizes.most_nbytes}};
}

// Returns how many elements the box has.
std::uint64_t Tiling::select(const Extents& box, std::uint64_t number, h5slab_select_op op,
                             Space& space) const {
  Extents start(box.size());
  Extents count(box.size());
  for (std::size_t axis = box.size(); axis-- > 0;) {
    const std::uint64_t along = divide_up(shape_[axis], box[axis]);
    start[axis] = number % along * box[axis];
    count[axis] = std::min(box[axis], shape_[axis] - start[axis]);
    number /= along;
  }
  if (!box.empty()) space.select_hyperslab(start, {}, count, {}, op);
  return volume_of(count);
}

// Returns false if a list of cells would be of no use.
bool Tiling::add_written(const Dataset& dataset, std::vector<std::uint64_t>& cells) const {
  const Footprint storage(dataset);
  if (storage.info.layout == H5SLAB_LAYOUT_VIRTUAL ||
      storage.written_nbytes >= storage.logical_nbytes) {
    return false;
  }
  if (storage.stored_nbytes == 0) return true;
  if (volume_of(cell_) == 1 && volume_of(storage.chunk_shape) > 1) return false;
  dataset.visit_chunks([&](const h5slab_chunk_info& chunk) {
    const auto add = [&](const auto& self, std::size_t axis, std::uint64_t number) -> void {
      if (axis == shape_.size()) return cells.push_back(number);
      const std::uint64_t end =
          std::min(shape_[axis], chunk.start[axis] + storage.chunk_shape[axis]);
      for (std::uint64_t i = chunk.start[axis] / cell_[axis]; i * cell_[axis] < end; ++i) {
        self(self, axis + 1, number * divide_up(shape_[axis], cell_[axis]) + i);
      }
    };
    add(add, 0, 0);
  });
  return true;
}

void Tiling::for_each(const Space& whole, const std::vector<const Dataset*>& sparse,
                      const std::function<void(const Space&)>& visit) const {
  if (whole.info().element_count == 0) return;
  Space space = whole.copy();
  std::vector<std::uint64_t> cells;
  if (sparse.empty() || !std::ranges::all_of(sparse, [&](const Dataset* dataset) {
        return add_written(*dataset, cells);
      })) {
    for (std::uint64_t i = 0, count = box_count(shape_, tile_); i < count; ++i) {
      select(tile_, i, H5SLAB_SELECT_SET, space);
      visit(space);
    }
    return;
  }
  std::ranges::sort(cells);
  cells.erase(std::ranges::unique(cells).begin(), cells.end());
  std::uint64_t selected = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    selected +=
        select(cell_, cells[i], selected == 0 ? H5SLAB_SELECT_SET : H5SLAB_SELECT_OR, space);
    if (i + 1 < cells.size() && selected + volume_of(cell_) <= volume_of(tile_)) continue;
    visit(space);
    selected = 0;
  }
}

Extents chunk_shape_of(const Dataset& dataset) {
  const h5slab_dataset_info info = dataset.info();
  return info.layout == H5SLAB_LAYOUT_CHUNKED
             ? Extents(info.chunk_shape, info.chunk_shape + dataset.space().rank())
             : Extents();
}

h5slab_batch TileReader::read(const Space& space) {
  auto batch = defaults<h5slab_batch>();
  batch.count = space.selected_count();
  const Read how{.memory_type = &type_, .file_space = &space, .options = &options_};
  if (type_.info().has_variable_part != 0) {
    values_.reset();
    batch.values = values_.emplace(dataset_.read_values(how)).get();
    return batch;
  }
  batch.data_nbytes = batch.count * type_.nbytes();
  if (buffer_.size() < batch.data_nbytes) buffer_.resize(batch.data_nbytes);
  dataset_.read(buffer_.data(), buffer_.size(), how);
  batch.data = buffer_.data();
  return batch;
}

void TileReader::in_parts(const Space& space, std::uint64_t nbytes,
                          const std::function<void(const Space&, const h5slab_batch&)>& visit) {
  if (type_.info().has_variable_part == 0) return visit(space, read(space));
  Batches batches =
      dataset_.batches(nbytes, {.memory_type = &type_, .file_space = &space, .options = &options_});
  while (const auto batch = batches.next()) {
    Space part = space.copy();
    if (batch->count < space.selected_count()) {
      part.select_points(space.points(batch->first, batch->count));
    }
    visit(part, *batch);
  }
}

}  // namespace h5slab::tools
