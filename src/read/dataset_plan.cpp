#include "read/dataset_plan.hpp"

#include <algorithm>
#include <functional>

#include "file/external_storage.hpp"

namespace slab {

Grid grid_for_reading(const DatasetHeader& header) {
  if (!header.pipeline.empty()) return Grid(header.chunk_shape);
  const Index nbytes = header.is_virtual() ? kVirtualTileNbytes : kTileNbytes;
  return Grid(header.chunk_shape, quotient(nbytes, header.type->size));
}

Index count_selected(const Space& space, const Extent& extent) {
  const Index count = space.selected_count();
  const Shape& shape = extent.shape;
  if (space.shape().size() != shape.size()) {
    fail(Cause::bad_argument, "the file space has rank {}, and the dataset has rank {}",
         space.shape().size(), shape.size());
  }
  if (count > 0 && extent.is_null) fail(Cause::out_of_range, "the dataset has no elements");
  if (count == 0 || std::ranges::equal(space.shape(), shape, std::less_equal())) return count;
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

DatasetPlan::DatasetPlan(const Dataset& dataset, const Space& space, Index element_count,
                         Caching caching, std::unique_ptr<Plan> pieces, int threads)
    : dataset_(dataset),
      space_(space),
      element_count_(element_count),
      caching_(caching),
      threads_(threads),
      pieces_(std::move(pieces)) {
  if (element_count_ == 0) return;
  open_storage();
  const Index size = dataset.header().type->size;
  const Grid grid = grid_for_reading(dataset.header());
  if (pieces_ == nullptr) pieces_ = make_plan(space, grid, threads);
  tile_nbytes_ = grid.tile_size() * size;
  touched_nbytes_ = saturating_multiply(tile_nbytes_, pieces_->piece_bound());
  if (is_filtered()) return;
  const std::uint64_t most_per_element = size + storage_profile_.max_gap_nbytes;
  touched_nbytes_ =
      std::min(touched_nbytes_, saturating_multiply(most_per_element, element_count_));
}

DatasetPlan::DatasetPlan(const Dataset& dataset, const Space& space, const Excerpt& excerpt,
                         Caching caching, int threads)
    : DatasetPlan(dataset, space, excerpt.size(), caching,
                  excerpt.plan(grid_for_reading(dataset.header()),
                               !dataset.header().pipeline.empty(), threads),
                  threads) {
  excerpt_ = &excerpt;
}

void DatasetPlan::join(Cohort& cohort) {
  cohort_ = &cohort;
  cohort.touched_nbytes = try_add(cohort.touched_nbytes, touched_nbytes_).value_or(UINT64_MAX);
  cohort.piece_bound = std::min(cohort.piece_bound + pieces_->piece_bound(), kMaxElements);
}

void DatasetPlan::open_storage() {
  const DatasetHeader& header = dataset_.header();
  if (!header.external_segments.empty()) {
    external_storage_ = open_external_storage(dataset_.object(), header.external_segments);
  }
  storage_profile_ = storage().profile();
  const std::uint64_t limit = dataset_.file().container().limits().chunk_nbytes;
  if (is_filtered() && header.chunk_nbytes > limit) {
    fail(Cause::limit, "a chunk has {} bytes, and the option max_chunk_nbytes allows {}",
         header.chunk_nbytes, limit);
  }
}

bool DatasetPlan::uses_cache() const {
  return is_filtered() && caching_ == Caching::if_it_fits &&
         touched_nbytes_ < dataset_.file().options().chunk_budget->limit_nbytes();
}

const ByteSource& DatasetPlan::storage() const {
  return external_storage_ != nullptr ? *external_storage_ : dataset_.file().container().source();
}

std::uint64_t DatasetPlan::storage_offset() const {
  return external_storage_ != nullptr ? 0 : dataset_.file().container().superblock().offset;
}

}  // namespace slab
