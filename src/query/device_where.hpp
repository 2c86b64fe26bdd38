// `where` on a GPU. Part by part, the operands are read there as any device read is, from resident
// chunks if it can, and tested. Only the hits' indices come to the host.
#pragma once

#include "engine/device.hpp"
#include "engine/device_test.hpp"
#include "query/where.hpp"

namespace slab {

// With one pointer for each operand. There is at least one step.
std::vector<TestStep> steps_for(const Predicate& predicate, std::span<const Byte* const> operands);

// The arguments are those of Where.
HitColumns where_on_device(const Table& table, std::string_view condition,
                           const TypePtr& memory_type, const Space* space,
                           const ReadOptions& options, const DeviceTarget& target);

}  // namespace slab
