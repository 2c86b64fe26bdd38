#pragma once

#include "file/writer_view.hpp"
#include "types/spare_bits.hpp"

namespace slab {

// Holds what has been done to a dataset and not yet handed to libhdf5.
struct DatasetState : PendingDataset {
  SpareBits spare_bits{*header->type};
  std::uint64_t parsed_at = 0;  // The layout was read at this edit count.
  bool has_grown = false;       // The header's shape is ahead of the file's.
  bool has_tried_filters = false;
  // Bit i says that no short chunk lies at the edge of axis i.
  std::uint32_t axes_without_short_chunks = 0;

  [[nodiscard]] bool is_idle() const { return dirty.empty() && !has_grown; }
};

}  // namespace slab
