#pragma once

#include <optional>
#include <set>

#include "file/pending_dataset.hpp"
#include "types/spare_bits.hpp"

namespace slab {

// Holds what has been done to a dataset and not yet handed to libhdf5, and what the writer has
// learnt of it.
struct DatasetState : PendingDataset {
  SpareBits spare_bits{*header->type};
  std::uint64_t parsed_at = 0;  // The layout was read at this edit count, if at all.
  bool has_grown = false;       // The header's shape is ahead of the file's.
  bool has_tried_filters = false;
  int threads = 0;  // This was the limit of the latest write, and so is that for its chunks.

  // Every stored chunk has then passed through this state, which knows the last in row-major order.
  bool began_empty = header->layout.address == kNoAddress && is_allocated_as_written();
  std::optional<std::vector<Index>> last_stored{};
  Index rows_with_values = 0;  // Then no string or list has been written from this row on, either.

  // Bit i says that no short chunk lies at the edge of axis i.
  std::uint32_t axes_without_short_chunks = began_empty ? ~0U : 0;

  // These chunks left the cache unfinished. They are sure to decode, so a patch may lie over them.
  std::set<std::vector<Index>, RowMajor> unfinished{};

  [[nodiscard]] bool is_idle() const { return dirty.empty() && !has_grown; }

  // Returns false if it would take a look at the index to tell.
  [[nodiscard]] bool is_surely_unstored(Coordinates chunk) const {
    return began_empty && (!last_stored || RowMajor()(*last_stored, chunk));
  }

  void note_stored(Coordinates chunk) {
    if (is_surely_unstored(chunk)) last_stored.emplace(chunk.begin(), chunk.end());
  }

  [[nodiscard]] bool is_allocated_as_written() const {
    const AllocationTime time = header->fill.allocation;
    if (header->layout.layout_class == LayoutClass::contiguous)
      return time != AllocationTime::early;
    return header->layout.layout_class == LayoutClass::chunked &&
           (time == AllocationTime::by_layout || time == AllocationTime::incremental);
  }
};

}  // namespace slab
