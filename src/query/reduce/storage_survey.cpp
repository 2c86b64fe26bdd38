#include "query/reduce/storage_survey.hpp"

#include <algorithm>

#include "read/dataset_plan.hpp"
#include "read/source_shares.hpp"

namespace slab {
namespace {

Shape tile_shape_of(const Grid& grid) {
  Shape shape;
  for (const GridAxis& axis : grid.axes()) shape.push_back(axis.tile_extent);
  return shape;
}

// Returns how far a source's chunk reaches in the virtual dataset, if it is mapped as the first
// source is. A source of lower rank lacks axes on which that mapping takes a single coordinate.
Shape reach_of_source_chunk(const VirtualLayout& layout, Shape chunk) {
  const auto* mapped = std::get_if<Product>(&layout.mappings[0].in_virtual);
  Shape reach(layout.shape.size(), 1);
  for (std::size_t axis = reach.size(); axis-- > 0 && !chunk.empty();) {
    const Slice slice = mapped != nullptr ? std::get<Slice>(mapped->axes[axis])
                                          : Slice::range(0, layout.shape[axis]);
    if (slice.size() == 1 && chunk.size() <= axis) continue;
    const Index spread = slice.block == 1 ? slice.stride : 1;
    reach[axis] = std::min(saturating_multiply(chunk.back(), spread), layout.shape[axis]);
    chunk.pop_back();
  }
  return reach;
}

// Each source's chunks begin where its mapping does.
void add_restarts(const VirtualLayout& layout, std::vector<AxisTiles>& tiles) {
  for (std::size_t axis = 0; axis < tiles.size(); ++axis) {
    std::vector<Index>& restarts = tiles[axis].restarts;
    for (const VirtualLayout::Mapping& mapping : layout.mappings) {
      const auto* mapped = std::get_if<Product>(&mapping.in_virtual);
      if (mapped == nullptr) continue;
      const auto& slice = std::get<Slice>(mapped->axes[axis]);
      if (slice.stride == 1) restarts.push_back(slice.start);
    }
    std::ranges::sort(restarts);
  }
}

}  // namespace

StorageSurvey::StorageSurvey(const Dataset& dataset, const Space& space, int threads) {
  const DatasetHeader& header = dataset.header();
  Shape shape =
      tile_shape_of(Grid(header.chunk_shape, quotient<Index>(kTileNbytes, header.type->size)));
  tile_nbytes = element_count(shape) * header.type->size;
  const auto look_at = [&](const Dataset& stored) {
    is_remote = is_remote || stored.file().is_remote();
    needs_libhdf5 = needs_libhdf5 || stored.needs_fallback();
    const DatasetHeader& its = stored.header();
    if (its.pipeline.empty() || (is_filtered && its.chunk_nbytes <= tile_nbytes)) return false;
    is_filtered = true;
    tile_nbytes = its.chunk_nbytes;
    shape = its.chunk_shape;
    return false;
  };
  if (header.is_virtual()) {
    any_source(dataset, Excerpt(space), threads, look_at);
  } else {
    look_at(dataset);
  }
  const bool follows_sources = header.is_virtual() && is_filtered;
  if (follows_sources) shape = reach_of_source_chunk(dataset.virtual_layout(), shape);
  for (const Index extent : shape) tiles.push_back({extent});
  if (follows_sources) add_restarts(dataset.virtual_layout(), tiles);
}

}  // namespace slab
