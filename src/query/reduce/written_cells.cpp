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

// Returns the coordinates of a box that holds the mapping.
Box outline_of(const VirtualLayout::Mapping& mapping, Coordinates shape) {
  const auto* product = std::get_if<Product>(&mapping.in_virtual);
  Box outline;
  for (const Index end : bounds_of(mapping.in_virtual, shape)) {
    const std::size_t axis = outline.size();
    outline.push_back({product != nullptr ? std::get<Slice>(product->axes[axis]).start : 0, end});
  }
  return outline;
}

// Returns none if nothing within these coordinates is selected.
std::optional<Box> stretches_within(const CellGrid& grid, const Box& coordinates) {
  Box stretches;
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    stretches.push_back(grid.axes()[axis].stretches_within(coordinates[axis]));
    if (stretches.back().size() <= 0) return std::nullopt;
  }
  return stretches;
}

std::optional<std::set<Index>> cells_with_chunks(const Dataset& dataset, const CellGrid& grid) {
  const DatasetHeader& header = dataset.header();
  if (!header.stores_own_chunks() || !has_unwritten_sample(dataset, grid)) return std::nullopt;
  std::set<Index> cells;
  const Index tile_count = saturating_multiply(grid.cell_count(), grid.tiles_per_cell());
  list_written_chunks(dataset, tile_count, [&](Coordinates chunk) {
    Box covered;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      const Index extent = header.chunk_shape[axis];
      covered.push_back({chunk[axis] * extent, (chunk[axis] + 1) * extent});
    }
    if (const std::optional<Box> stretches = stretches_within(grid, covered)) {
      grid.for_each_cell(*stretches, [&](Index number) { cells.insert(cells.end(), number); });
    }
  });
  return cells;
}

// It gives up once the mappings reach into half of the cells, not counting one for each.
std::optional<std::set<Index>> cells_with_mappings(const VirtualLayout& layout,
                                                   const CellGrid& grid) {
  std::set<Index> cells;
  Index allowed = grid.cell_count() / 2;
  for (const VirtualLayout::Mapping& mapping : layout.mappings) {
    const std::optional<Box> stretches = stretches_within(grid, outline_of(mapping, layout.shape));
    if (!stretches) continue;
    allowed -= element_count(sizes_of(*stretches)) - 1;
    if (allowed < 0) return std::nullopt;
    grid.for_each_cell(*stretches, [&](Index number) { cells.insert(cells.end(), number); });
  }
  return cells;
}

}  // namespace

std::optional<std::vector<Index>> find_written_cells(const Dataset& dataset,
                                                     const CellGrid& grid) try {
  if (grid.cell_count() < kLeastSparseCells || grid.is_of_ordinals()) return std::nullopt;
  const std::optional<std::set<Index>> cells =
      dataset.header().is_virtual() ? cells_with_mappings(dataset.virtual_layout(), grid)
                                    : cells_with_chunks(dataset, grid);
  if (!cells || std::ssize(*cells) == grid.cell_count()) return std::nullopt;
  return std::vector(cells->begin(), cells->end());
} catch (const Error& error) {
  if (error.is_transient()) throw;
  // A failure may concern a chunk that is not selected. If it is, a read will meet it and say so.
  return std::nullopt;
}

}  // namespace slab
