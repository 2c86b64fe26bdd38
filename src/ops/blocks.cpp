#include "ops/blocks.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/arithmetic.hpp"
#include "file/access.hpp"
#include "read/host_read.hpp"
#include "select/selection_part.hpp"
#include "values/batch_reader.hpp"
#include "values/values.hpp"

namespace slab {
namespace {

// Returns one length for each axis, from 1 to the extent.
Shape clipped_to(const Shape& shape, const Shape& box) {
  Shape clipped(shape.size(), 1);
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    clipped[axis] = std::max<Index>(1, std::min(box[axis], shape[axis]));
  }
  return clipped;
}

// Lengthens `box` towards `goal` by whole multiples, from the last axis on.
void grow_box(Shape& box, const Shape& goal, const Shape& shape, std::uint64_t max_elements) {
  const auto most = static_cast<Index>(std::min<std::uint64_t>(max_elements, kMaxElements));
  for (std::size_t axis = box.size(); axis-- > 0;) {
    const Index repeats = std::min(most / element_count(box), ceil_div(goal[axis], box[axis]));
    box[axis] = std::min(box[axis] * std::max<Index>(repeats, 1), shape[axis]);
  }
}

DatasetAccess access_alone(const Dataset& dataset) {
  return DatasetAccess(dataset, DatasetAccess::Chunks::anywhere, Purpose::read_object);
}

}  // namespace

std::uint64_t assumed_nbytes(const Datatype& type) {
  return type.size + (type.has_variable_part() ? kKiB : 0);
}

void for_each_written_chunk(const Dataset& now, ChunkVisitor visit) {
  if (!now.header().stores_own_chunks()) return;
  in_context([&] { return now.name_in_messages(); },
             [&] {
               now.for_each_chunk([&](Coordinates chunk, const ChunkLocation& location) {
                 if (location.is_written()) visit(chunk, location);
               });
             });
}

std::uint64_t WrittenAmount::nbytes_of(Index done) const {
  if (done >= count) return nbytes;
  const double share = static_cast<double>(done) / static_cast<double>(count);
  return std::min(nbytes, static_cast<std::uint64_t>(share * static_cast<double>(nbytes)));
}

WrittenAmount measure_written(const Dataset& now) {
  const DatasetHeader& header = now.header();
  if (!header.stores_own_chunks()) {
    const Index count = header.extent.size();
    return {count, std::min<std::uint64_t>(
                       saturating_multiply<std::uint64_t>(count, header.type->size), kMaxElements)};
  }
  WrittenAmount amount;
  const Index per_chunk = std::min(element_count(header.chunk_shape), header.extent.size());
  for_each_written_chunk(now, [&](Coordinates /*chunk*/, const ChunkLocation& location) {
    amount.count = std::min(amount.count + per_chunk, kMaxElements - 1);
    amount.nbytes += location.nbytes;
  });
  return amount;
}

BlockGrid::BlockGrid(const Extent& extent, BlockOptions options) : extent_(extent) {
  if (extent.size() == 0) return;
  const Shape& shape = extent.shape;
  const std::uint64_t max_elements = options.max_nbytes / options.element_nbytes;
  cell_ = clipped_to(shape, options.chunk_shape);
  if (options.in_row_order && !options.chunk_shape.empty()) {
    std::copy(shape.begin() + 1, shape.end(), cell_.begin() + 1);
    if (std::cmp_greater(element_count(cell_), max_elements)) {
      cell_ = clipped_to(shape, {});
      options.nbytes = options.max_nbytes;  // Each block decodes the chunks that it cuts once more.
    }
  }
  Shape common = clipped_to(shape, options.in_row_order ? Shape() : options.other_chunk_shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Index factor = common[axis] / std::gcd(common[axis], cell_[axis]);
    common[axis] = std::min(factor, ceil_div(shape[axis], cell_[axis])) * cell_[axis];
  }
  block_ = cell_;
  grow_box(block_, common, shape, max_elements);
  grow_box(block_, shape, shape,
           std::min(options.nbytes, options.max_nbytes) / options.element_nbytes);
}

Index BlockGrid::select(const Shape& box, Index number, bool is_added, Space& space) const {
  std::array<std::uint64_t, kMaxRank> start{};
  std::array<std::uint64_t, kMaxRank> count{};
  Index selected = 1;
  for (std::size_t axis = box.size(); axis-- > 0;) {
    const Index along = ceil_div(extent_.shape[axis], box[axis]);
    const Index first = number % along * box[axis];
    const Index length = std::min(box[axis], extent_.shape[axis] - first);
    start[axis] = first;
    count[axis] = length;
    selected *= length;
    number /= along;
  }
  const Hyperslab hyperslab{start.data(), nullptr, count.data(), nullptr};
  if (is_added) {
    space.combine_hyperslab(SetOp::either, hyperslab);
  } else if (!box.empty()) {
    space.select_hyperslab(hyperslab);
  }
  return selected;
}

bool BlockGrid::add_written_cells(const Dataset& dataset, std::vector<Index>& cells) const {
  const DatasetAccess now(dataset, DatasetAccess::Chunks::stored, Purpose::read_object);
  const DatasetHeader& header = now->header();
  const Shape& shape = extent_.shape;
  if (header.extent.shape != shape) {
    fail(Cause::bad_argument, "{}: expected the shape {}, found {}", now->name_in_messages(),
         to_text(shape), to_text(header.extent.shape));
  }
  if (!header.stores_own_chunks()) return false;
  Index written = 0;
  for_each_written_chunk(
      *now, [&](Coordinates /*chunk*/, const ChunkLocation& /*location*/) { ++written; });
  if (written == 0) return true;
  const bool has_cell_per_element =
      element_count(cell_) == 1 && element_count(header.chunk_shape) > 1;
  if (written >= element_count(header.chunk_counts()) || has_cell_per_element) return false;

  for_each_written_chunk(*now, [&](Coordinates chunk, const ChunkLocation& /*location*/) {
    const auto add = [&](const auto& self, std::size_t axis, Index number) -> void {
      if (axis == shape.size()) return cells.push_back(number);
      const Index first = chunk[axis] * header.chunk_shape[axis];
      const Index end = std::min(shape[axis], first + header.chunk_shape[axis]);
      for (Index i = first / cell_[axis]; i * cell_[axis] < end; ++i) {
        self(self, axis + 1, number * ceil_div(shape[axis], cell_[axis]) + i);
      }
    };
    add(add, 0, 0);
  });
  return true;
}

void BlockGrid::for_each(std::span<const Dataset* const> written_in,
                         FunctionRef<void(const Space&)> visit) const {
  if (extent_.size() == 0) return;
  Space space(extent_);
  std::vector<Index> cells;
  const auto add_cells = [&](const Dataset* dataset) { return add_written_cells(*dataset, cells); };
  if (written_in.empty() || !std::ranges::all_of(written_in, add_cells)) {
    for (Index number = 0, done = 0; done < extent_.size(); ++number) {
      done += select(block_, number, false, space);
      visit(space);
    }
    return;
  }
  std::ranges::sort(cells);
  cells.erase(std::ranges::unique(cells).begin(), cells.end());
  Index selected = 0;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    selected += select(cell_, cells[i], selected > 0, space);
    if (i + 1 < cells.size() && selected + element_count(cell_) <= element_count(block_)) continue;
    visit(space);
    selected = 0;
  }
}

BlockReader::BlockReader(const Dataset& dataset, int threads, std::uint64_t part_nbytes)
    : dataset_(dataset), part_nbytes_(part_nbytes) {
  options_.threads = threads;
  options_.may_take_more_memory = true;
}

Bytes BlockReader::read_elements(const Space& block) {
  read_dense(*access_alone(dataset_), *dataset_.header().type, block, options_, elements_);
  return elements_.bytes();
}

void BlockReader::read_columns(const Space& block,
                               FunctionRef<void(const Space& part, const Column&)> use) {
  const TypePtr& type = dataset_.header().type;
  if (!type->has_variable_part()) {
    const Column values = read_values(*access_alone(dataset_), type, block, options_);
    return use(block, values);
  }
  BatchReader batches(dataset_, type, block, part_nbytes_, options_);
  for (const Batch* batch = &batches.next(); batch->count > 0; batch = &batches.next()) {
    if (batch->count == block.selected_count()) return use(block, *batch->values);
    const Shape steps = row_major_steps(block.shape());
    Points points;
    for (Index i = batch->first; i < batch->first + batch->count; ++i) {
      const Shape at = selected_element(block.selection(), block.shape(), i);
      points.offsets.push_back(std::inner_product(at.begin(), at.end(), steps.begin(), Index{0}));
    }
    Space part(block.extent());
    part.select(std::move(points));
    use(part, *batch->values);
  }
}

}  // namespace slab
