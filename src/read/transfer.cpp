#include "read/transfer.hpp"

#include <algorithm>

#include "file/external_storage.hpp"

namespace slab {

Placement place_in_memory(const Space* memory_space, Index count) {
  if (memory_space != nullptr && memory_space->selected_count() != count) {
    fail(Cause::bad_argument, "the file space selects {} elements, and the memory space {}", count,
         memory_space->selected_count());
  }
  if (memory_space == nullptr || count == 0) return Placement(count);
  return {memory_space->selection(), memory_space->shape()};
}

std::uint64_t check_buffer(std::size_t nbytes, const Placement& placement, const Datatype& type) {
  const auto needed = try_multiply(placement.end(), type.size);
  if (!needed || std::cmp_greater(*needed, nbytes)) {
    fail(Cause::short_buffer,
         "the buffer is too short: it has {} bytes, and {} elements of {} need {}", nbytes,
         placement.end(), to_text(type), needed ? std::to_string(*needed) : "2^63 or more");
  }
  return *needed;
}

Index count_selected(const Space& space, const Extent& extent) {
  const Index count = space.selected_count();
  const Shape& shape = extent.shape;
  if (space.shape().size() != shape.size()) {
    fail(Cause::bad_argument, "the file space has rank {}, and the dataset has rank {}",
         space.shape().size(), shape.size());
  }
  if (count > 0 && extent.is_null) fail(Cause::out_of_range, "the dataset has no elements");
  if (count == 0 || space.shape() == shape) return count;
  const Shape bounds = bounds_of(space.selection(), space.shape());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (bounds[axis] > shape[axis]) {
      fail(Cause::out_of_range,
           "the selection is out of range: it reaches index {} on axis {}, and the shape is {}",
           bounds[axis] - 1, axis, to_text(shape));
    }
  }
  return count;
}

std::size_t dense_nbytes(const Datatype& memory_type, const Space& file_space) {
  return checked_multiply(file_space.selected_count(), memory_type.size, Cause::no_memory,
                          "the size of the result");
}

Grid grid_for_reading(const DatasetHeader& header) {
  if (!header.pipeline.empty()) return Grid(header.chunk_shape);
  const Index nbytes = header.is_virtual() ? Transfer::kVirtualTileNbytes : Transfer::kTileNbytes;
  return Grid(header.chunk_shape, quotient(nbytes, header.type->size));
}

Transfer::Transfer(const Request& request)
    : request_(request),
      element_count_(count_selected(request.file_space, request.dataset.header().extent)),
      conversion_(*request.dataset.header().type, request.memory_type),
      placement_(place_in_memory(request.memory_space, element_count_)) {
  if (element_count_ == 0) return;
  check_buffer(request.buffer_nbytes, placement_, request.memory_type);
  if (request.validity) {
    validity_.emplace(dataset().header(), request.memory_type, element_count_, *request.validity);
  }
  open_storage();
  make_plan();
}

Transfer::Transfer(const Request& request, std::unique_ptr<Plan> plan)
    : request_(request),
      element_count_(static_cast<Index>(request.buffer_nbytes) / request.memory_type.size),
      conversion_(*request.dataset.header().type, request.memory_type),
      placement_(element_count_),
      plan_(std::move(plan)) {
  open_storage();
  make_plan();
}

void Transfer::open_storage() {
  const DatasetHeader& header = dataset().header();
  if (!header.external_segments.empty()) {
    external_storage_ = open_external_storage(dataset().object(), header.external_segments);
  }
  const std::uint64_t limit = dataset().file().container().limits().chunk_nbytes;
  if (is_filtered() && header.chunk_nbytes > limit) {
    fail(Cause::limit, "a chunk has {} bytes, and the option max_chunk_nbytes allows {}",
         header.chunk_nbytes, limit);
  }
}

void Transfer::make_plan() {
  const DatasetHeader& header = dataset().header();
  const Index size = header.type->size;
  const Grid grid = grid_for_reading(header);
  if (plan_ == nullptr) {
    plan_ = slab::make_plan(request_.file_space.selection(), request_.file_space.shape(), grid);
  }
  tile_nbytes_ = grid.tile_size() * size;
  touched_nbytes_ = saturating_multiply(tile_nbytes_, plan_->piece_bound());
  if (!is_filtered()) {
    touched_nbytes_ =
        std::min(touched_nbytes_, saturating_multiply(size + kMaxGapNbytes, element_count_));
  }
}

void Transfer::fetch(Address address, MutableBytes out) const {
  if (external_storage_ != nullptr) return external_storage_->read(address, out);
  dataset().file().container().read(address, out);
}

bool Transfer::uses_cache() const {
  return is_filtered() && request_.caching == Caching::if_it_fits &&
         touched_nbytes_ < dataset().file().options().chunk_cache_nbytes;
}

}  // namespace slab
