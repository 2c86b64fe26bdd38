#pragma once

#include "query/sort_key.hpp"
#include "query/table.hpp"

namespace slab {

// The values are those of h5slab_side.
enum class Side : std::uint8_t { left, right };

// Sets rows[i] to the row before which sought[i] belongs, in a table that is sorted by the key. One
// binary search over the tiles serves all the numbers, so no tile is read twice. Fails if the key
// is missing in some row.
void searchsorted(const Table& table, const SortKey& key, Side side, const Numbers& sought,
                  std::span<std::uint64_t> rows);

}  // namespace slab
