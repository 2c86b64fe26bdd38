#pragma once

#include "query/sort_key.hpp"
#include "query/table.hpp"

namespace slab {

// The values are those of h5slab_side.
enum class Side : std::uint8_t { left, right };

// For each number, the row before which it belongs. It is one binary search over the tiles for all
// of them, so no tile is read twice.
void searchsorted(const Table& table, const SortKey& key, Side side, const Numbers& sought,
                  std::span<std::uint64_t> rows);

}  // namespace slab
