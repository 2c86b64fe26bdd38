#pragma once

#include <optional>

#include "query/reduce/cell_grid.hpp"

namespace slab {

// Returns the numbers of the cells that hold a written chunk or may hold a mapping, in ascending
// order; or none if it is better to read all cells. Finding that out takes a few look-ups in a
// dataset that is written in full, and never much more than reading the cells.
std::optional<std::vector<Index>> find_written_cells(const Dataset& dataset, const CellGrid& grid);

}  // namespace slab
