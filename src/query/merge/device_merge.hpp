#pragma once

#include "device/options.hpp"
#include "query/merge/merge_schema.hpp"
#include "read/read.hpp"

namespace slab {

// Does what merge() does, into a GPU's memory. The GPU merges (source, row) pairs, and then gathers
// each column. If a key is no Scalar, a column has a variable length, or an input has validity
// masks, the host merges and sends the result.
Column merge_to_device(Tables tables, std::span<const SortKey> keys, const WorkOptions& options,
                       const DeviceTarget& target);

}  // namespace slab
