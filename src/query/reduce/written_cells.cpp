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

}  // namespace

std::optional<std::vector<Index>> find_written_cells(const Dataset& dataset,
                                                     const CellGrid& grid) try {
  const DatasetHeader& header = dataset.header();
  if (grid.cell_count() < kLeastSparseCells || grid.is_of_ordinals() ||
      !header.stores_own_chunks() || !has_unwritten_sample(dataset, grid)) {
    return std::nullopt;
  }
  std::set<Index> cells;
  const Index tile_count = saturating_multiply(grid.cell_count(), grid.tiles_per_cell());
  list_written_chunks(dataset, tile_count, [&](Coordinates chunk) {
    Box stretches;
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
      const Index extent = header.chunk_shape[axis];
      const Index first = chunk[axis] * extent;
      stretches.push_back(grid.axes()[axis].stretches_within({first, first + extent}));
      if (stretches.back().size() <= 0) return;
    }
    grid.for_each_cell(stretches, [&](Index number) { cells.insert(cells.end(), number); });
  });
  return std::vector(cells.begin(), cells.end());
} catch (const Error& error) {
  if (error.is_transient()) throw;
  // A failure may concern a chunk that is not selected. If it is, a read will meet it and say so.
  return std::nullopt;
}

}  // namespace slab
