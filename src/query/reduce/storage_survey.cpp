#include "query/reduce/storage_survey.hpp"

#include <algorithm>
#include <numeric>

#include "read/dataset_plan.hpp"
#include "read/source_shares.hpp"
#include "select/selection_part.hpp"

namespace slab {
namespace {

Shape tile_shape_of(const Grid& grid) {
  Shape shape;
  for (const GridAxis& axis : grid.axes()) shape.push_back(axis.tile_extent);
  return shape;
}

// A tile that cannot follow the chunks of sources has this size, so that it cuts through few.
constexpr std::uint64_t kCuttingTileNbytes = 32 * kMiB;

Shape long_axes_of(Coordinates shape) {
  Shape lengths;
  std::ranges::copy_if(shape, std::back_inserter(lengths), [](Index length) { return length > 1; });
  return lengths;
}

// Sources differ in length along the axis that joins them, whereas a new shape changes two axes.
bool keeps_shape(const VirtualLayout::Mapping& mapping, const Shape& source) {
  const auto* to = std::get_if<Product>(&mapping.in_virtual);
  const auto* from = mapping.in_source ? std::get_if<Product>(&*mapping.in_source) : nullptr;
  if (to == nullptr || (mapping.in_source && from == nullptr)) return false;
  const Shape ours = long_axes_of(sizes_of(*to));
  const Shape theirs = long_axes_of(from != nullptr ? sizes_of(*from) : source);
  if (ours.size() != theirs.size()) return element_count(ours) != element_count(theirs);
  return std::inner_product(ours.begin(), ours.end(), theirs.begin(), 0, std::plus(),
                            std::not_equal_to()) <= 1;
}

// Returns how far a source's chunk reaches in the virtual dataset, if it is mapped as the first
// source is. A source of lower rank lacks axes on which that mapping takes a single coordinate.
Shape reach_of_source_chunk(const VirtualLayout& layout, Shape chunk) {
  const auto& mapped = std::get<Product>(layout.mappings[0].in_virtual);
  Shape reach(layout.shape.size(), 1);
  for (std::size_t axis = reach.size(); axis-- > 0 && !chunk.empty();) {
    const auto& slice = std::get<Slice>(mapped.axes[axis]);
    if (slice.size() == 1 && chunk.size() <= axis) continue;
    const Index spread = slice.block == 1 && chunk.back() > 1 ? slice.stride : 1;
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
  const auto tile_of = [&](std::uint64_t nbytes) {
    return tile_shape_of(Grid(header.chunk_shape, static_cast<Index>(nbytes) / header.type->size));
  };
  Shape shape = tile_of(kTileNbytes);
  tile_nbytes = element_count(shape) * header.type->size;
  Shape source_shape;
  const auto look_at = [&](const Dataset& stored) {
    is_remote = is_remote || stored.file().is_remote();
    needs_libhdf5 = needs_libhdf5 || stored.needs_fallback();
    const DatasetHeader& its = stored.header();
    if (its.pipeline.empty() || (is_filtered && its.chunk_nbytes <= tile_nbytes)) return false;
    is_filtered = true;
    tile_nbytes = its.chunk_nbytes;
    shape = its.chunk_shape;
    source_shape = its.extent.shape;
    return false;
  };
  if (header.is_virtual()) {
    any_source(dataset, Excerpt(space), threads, look_at);
  } else {
    look_at(dataset);
  }
  if (header.is_virtual() && is_filtered) {
    const VirtualLayout& layout = dataset.virtual_layout();
    const std::uint64_t most_nbytes = std::max(kCuttingTileNbytes, tile_nbytes);
    cuts_through_chunks = !keeps_shape(layout.mappings[0], source_shape);
    if (!cuts_through_chunks) {
      const Index size = element_count(std::exchange(shape, reach_of_source_chunk(layout, shape)));
      cuts_through_chunks =
          element_count(shape) >
          std::max<Index>(size, static_cast<Index>(most_nbytes) / header.type->size);
    }
    if (cuts_through_chunks) shape = tile_of(most_nbytes);
  }
  for (const Index extent : shape) tiles.push_back({extent});
  if (header.is_virtual() && is_filtered && !cuts_through_chunks) {
    add_restarts(dataset.virtual_layout(), tiles);
  }
}

}  // namespace slab
