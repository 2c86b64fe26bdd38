// `where` on a GPU. The operands are tested where they lie in the device chunk cache; or else, part
// by part, they are read there as in any device read.
#pragma once

#include "device/options.hpp"
#include "query/where/where.hpp"

namespace slab {

// Does what Where::find_all() does, and leaves the result in the GPU's memory. The host scans a
// table that has masks, and sends the result.
HitColumns where_on_device(const std::shared_ptr<const Table>& table, std::string_view condition,
                           const TypePtr& memory_type, const Space* space,
                           const ReadOptions& options, const DeviceTarget& target);

}  // namespace slab
