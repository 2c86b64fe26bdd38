#pragma once

#include "device/options.hpp"
#include "query/merge/merge_schema.hpp"
#include "read/read.hpp"

namespace slab {

// As merge(), into a GPU's memory. That merges (source, row) pairs, and then gathers each column.
// With a key that is no Scalar, or a column of variable length, the host merges and sends the
// result.
Column merge_to_device(Tables tables, std::span<const SortKey> keys, const WorkOptions& options,
                       const DeviceTarget& target);

}  // namespace slab
