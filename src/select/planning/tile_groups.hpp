#pragma once

#include <span>

#include "base/bytes.hpp"
#include "select/planning/tile_locator.hpp"

namespace slab {

struct Portions;

// TileGroups sorts listed elements by the tile that holds them. Within a tile they keep the list's
// order, however many threads share the work.
class TileGroups {
 public:
  // `offsets` are row-major offsets into `shape`. `axes` has the grid for each axis of `shape`.
  // `threads` is the most to use, or 0 for the default.
  TileGroups(std::span<const Index> offsets, Coordinates shape, std::span<const GridAxis> axes,
             int threads);

  // Returns the number of tiles that hold an element.
  [[nodiscard]] Index size() const { return group_count_; }

  // Returns the coordinates of the chunk that a group lies in.
  [[nodiscard]] Shape chunk(Index group) const { return locator_.chunk_of(groups_[group].tile); }

  // Returns for each element of a group its offset in the chunk and its place in the list.
  [[nodiscard]] std::span<const OffsetPair> pairs(Index group) const {
    return {pairs_ + groups_[group].begin, pairs_ + groups_[group + 1].begin};
  }

  // Replaces each element's place in the list with the number that `numbers` has at that place.
  void renumber(std::span<const Index> numbers) {
    for (OffsetPair& pair : std::span(pairs_, numbers.size())) pair.memory = numbers[pair.memory];
  }

 private:
  struct Group {
    Index tile;
    Index begin;
  };
  struct Records;

  void group_by_counting(const Index* offsets, const Portions& portions);
  [[nodiscard]] Records sort_by_digits(const Index* offsets, const Portions& portions);
  [[nodiscard]] Records sort_by_comparing(std::span<const Index> offsets);
  void group_sorted(const Records& records, const Index* offsets, const Portions& portions);
  void allocate_groups(Index count, Index list_size);

  TileLocator locator_;
  Buffer pair_memory_;
  Buffer group_memory_;
  OffsetPair* pairs_;
  Group* groups_ = nullptr;  // One more than are counted marks the end of the last.
  Index group_count_ = 0;
};

}  // namespace slab
