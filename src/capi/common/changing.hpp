// What the functions that change a file share.
#pragma once

#include "capi/common/boundary.hpp"
#include "capi/common/handles.hpp"
#include "ops/turns.hpp"

namespace slab {

inline Bytes source_bytes(const void* buffer, std::size_t nbytes) {
  return items(static_cast<const Byte*>(buffer), nbytes, "the buffer");
}

inline const Datatype& of_fixed_size(const TypePtr& pointer) {
  const Datatype& type = *pointer;
  if (type.has_variable_part()) {
    fail(Cause::bad_argument,
         "elements of {} have no fixed size, so they must be written as values", to_text(type));
  }
  return type;
}

}  // namespace slab
