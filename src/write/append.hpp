#pragma once

#include "write/write.hpp"

namespace slab {

// Grows `axis` by `count`, and writes the new part. If that fails, the shape is as before. The
// caller holds a FileAccess for writing.
void append(const Object& dataset, int axis, std::uint64_t count, const WriteSource& source,
            const WorkOptions& options);
void append(const Object& dataset, int axis, std::uint64_t count, const Column& values,
            const WorkOptions& options);

}  // namespace slab
