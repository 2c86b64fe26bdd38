// These functions give a type that holds the same values in another representation.
#pragma once

#include "types/datatype.hpp"

namespace slab {

// Returns the type that a C program on this machine would hold the same values in, as
// H5Tget_native_type chooses it.
TypePtr native_type(const TypePtr& type);

// Returns a copy of the type in which every number has this byte order.
TypePtr with_byte_order(const Datatype& type, ByteOrder order);

}  // namespace slab
