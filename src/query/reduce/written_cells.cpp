#include "query/reduce/written_cells.hpp"

#include <algorithm>
#include <set>

#include "query/sparse_chunks.hpp"

namespace slab {
namespace {

// Reading so few cells takes no longer than looking into the matter.
constexpr Index kLeastSparseCells = 8;

bool has_unwritten_sample(const Dataset& dataset, const CellGrid& grid) {
  const DatasetHeader& header = dataset.header();
  std::vector<Shape> chunks(kSparsenessSamples);
  std::vector<ChunkLookup> lookups;
  for (int sample = 0; sample < kSparsenessSamples; ++sample) {
    const Box cell = grid.cell(sampled_number(sample, grid.cell_count()));
    for (std::size_t axis = 0; axis < cell.size(); ++axis) {
      chunks[sample].push_back(grid.axes()[axis].coordinate_at(cell[axis].begin) /
                               header.chunk_shape[axis]);
    }
    lookups.push_back({chunks[sample], lookups.size()});
  }
  dataset.locate_many(*open_chunk_index(dataset.file().container(), header), lookups);
  return std::ranges::any_of(lookups, [](const auto& it) { return !it.location.is_written(); });
}

// Passes on the coordinates that each covers.
void for_each_written_chunk(const Dataset& dataset, const CellGrid& grid,
                            FunctionRef<void(const Box&)> visit) {
  const Shape& extents = dataset.header().chunk_shape;
  const Index tile_count = saturating_multiply(grid.cell_count(), grid.tiles_per_cell());
  list_written_chunks(dataset, tile_count, [&](Coordinates chunk) {
    Box box;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      box.push_back({chunk[axis] * extents[axis], (chunk[axis] + 1) * extents[axis]});
    }
    visit(box);
  });
}

// Returns the boxes around the mappings, unless together they are half as large as the selection.
std::optional<std::vector<Box>> find_small_outlines(const VirtualLayout& layout, Index selected) {
  std::vector<Box> outlines;
  Index room = selected / 2;
  for (const VirtualLayout::Mapping& mapping : layout.mappings) {
    const auto* product = std::get_if<Product>(&mapping.in_virtual);
    const Shape ends = bounds_of(mapping.in_virtual, layout.shape);
    Box& outline = outlines.emplace_back();
    for (std::size_t axis = 0; axis < ends.size(); ++axis) {
      outline.push_back(
          {product != nullptr ? std::get<Slice>(product->axes[axis]).start : 0, ends[axis]});
    }
    room -= element_count(sizes_of(outline));
    if (room < 0) return std::nullopt;
  }
  return outlines;
}

}  // namespace

std::optional<std::vector<Index>> find_written_cells(const Dataset& dataset,
                                                     const CellGrid& grid) try {
  if (grid.cell_count() < kLeastSparseCells || grid.is_of_ordinals()) return std::nullopt;
  std::set<Index> cells;
  const auto add_cells_within = [&](const Box& coordinates) {
    Box stretches;
    for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
      stretches.push_back(grid.axes()[axis].stretches_within(coordinates[axis]));
      if (stretches.back().size() <= 0) return;
    }
    grid.for_each_cell(stretches, [&](Index number) { cells.insert(cells.end(), number); });
  };
  if (dataset.header().is_virtual()) {
    const auto outlines =
        find_small_outlines(dataset.virtual_layout(), grid.space().selected_count());
    if (!outlines) return std::nullopt;
    std::ranges::for_each(*outlines, add_cells_within);
  } else {
    if (!dataset.header().stores_own_chunks() || !has_unwritten_sample(dataset, grid)) {
      return std::nullopt;
    }
    for_each_written_chunk(dataset, grid, add_cells_within);
  }
  return std::vector(cells.begin(), cells.end());
} catch (const Error& error) {
  if (error.is_transient()) throw;
  // A failure may concern a chunk that is not selected. If it is, a read will meet it and say so.
  return std::nullopt;
}

}  // namespace slab
