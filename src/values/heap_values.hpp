// The contents of variable-length elements. Such an element is stored as a descriptor: how many
// items it has, and the ID of the object in the global heap that holds them.
#pragma once

#include <optional>
#include <vector>

#include "format/global_heap.hpp"
#include "simd/gather.hpp"
#include "values/column.hpp"

namespace slab {

struct HeapDescriptor {
  std::uint32_t length;
  GlobalHeapId id;

  // Parses a stored element. A null element has no items, whatever its length says.
  static HeapDescriptor at(const Byte* element, Widths widths) {
    Address collection = 0;
    if (widths.address >= sizeof collection) {
      collection = load<Address>(element + 4);
    } else {
      std::memcpy(&collection, element + 4, widths.address);
    }
    return {collection != 0 ? load<std::uint32_t>(element) : 0,
            {collection, load<std::uint32_t>(element + 4 + widths.address)}};
  }

  // Fails unless the heap's object has the size that the descriptor claims.
  void check(Bytes object, Index item_nbytes) const;
};

// Fetches the items of a column's elements from the heap, one after another, as the file stores
// them.
class HeapItems {
 public:
  // Consecutive elements whose items lie in one collection.
  struct Run {
    Address collection;
    Interval elements;
  };

  // Consecutive elements that are fetched together.
  struct Part {
    std::span<const Index> offsets;  // There is one more offset than elements.
    std::vector<Run> runs;
  };

  // Sets the offsets and the validity of `column`, and borrows those, the file and the descriptors.
  // `threads` is the most to use, or 0 for the default.
  HeapItems(const Container& file, const GatherSource& descriptors, Index item_nbytes, int threads,
            Column& column);

  [[nodiscard]] Index item_nbytes() const { return item_nbytes_; }
  [[nodiscard]] Index item_count() const { return offsets_.back(); }

  // Returns all items. It reads each collection once, however the elements are ordered. Do not call
  // cut() afterwards.
  [[nodiscard]] Buffer fetch_all();

  // Cuts the items into parts of at most `max_nbytes`. Returns none if an element is larger, or if
  // fetching them one by one would read the same collections again and again.
  [[nodiscard]] std::optional<std::vector<Part>> cut(std::size_t max_nbytes) const;
  // Copies the items of one part to `out`. Many threads may call it at once.
  void fetch(const Part& part, Byte* out) const;

 private:
  struct Block;

  void lay_out(Interval elements, Block& block, Column& column) const;

  // `out` is the place of item `first`.
  void copy(std::span<const Run> runs, Index first, Byte* out, GlobalHeap& heap) const;

  const Container& file_;
  GatherSource descriptors_;
  Index item_nbytes_;
  int threads_;
  std::span<Index> offsets_;
  std::vector<Run> runs_;  // They follow the elements, until fetch_all() sorts them.
};

}  // namespace slab
