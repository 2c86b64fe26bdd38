// Brings columns into device memory.
#pragma once

#include "device/options.hpp"
#include "values/heap_values.hpp"

namespace slab {

// Makes a column of `data`, which lies on that GPU. The type must satisfy is_leaf().
Column column_on_device(const TypePtr& type, Index count, int device, std::shared_ptr<Byte> data);

// Sends the items from the heap to the GPU part by part, so that the host never holds them all.
// Returns none if they are few or scattered, or are strings that must be cut at a NUL.
std::optional<Column::OnDevice> stream_to_device(const HeapItems& items, bool are_strings,
                                                 const DeviceTarget& target, int threads);

// Moves all that the column and its children have in host memory into one allocation on the GPU.
void move_to_device(Column& column, const DeviceTarget& target, int threads);

}  // namespace slab
