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

  // A null element has no items, whatever its length says.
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

// The items of a column's elements, one after another, as the file stores them.
class HeapItems {
 public:
  // Consecutive elements whose items lie in one collection.
  struct Run {
    Address collection;
    Interval elements;
  };

  // Consecutive elements.
  struct Part {
    std::span<const Index> offsets;  // One more than it has elements.
    std::vector<Run> runs;
  };

  // Sets the offsets and the validity of `column`, and borrows those, the file and the descriptors.
  // `threads` is the most to use, or 0 for the default.
  HeapItems(const Container& file, const GatherSource& descriptors, Index item_nbytes, int threads,
            Column& column);

  [[nodiscard]] Index item_nbytes() const { return item_nbytes_; }
  [[nodiscard]] Index item_count() const { return offsets_.back(); }

  // Reads each collection once, however the elements are ordered. Call it last.
  [[nodiscard]] Buffer fetch_all();

  // Parts of at most `max_nbytes` that have all the items. None if an element is larger, or if
  // fetching them one by one would read the same collections again and again.
  [[nodiscard]] std::optional<std::vector<Part>> cut(std::size_t max_nbytes) const;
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
  std::vector<Run> runs_;  // In the order of the elements.
};

}  // namespace slab
