// Changing a dataset's shape. All of these need a FileAccess for writing.
#pragma once

#include "write/write.hpp"

namespace slab {

void resize(const Object& dataset, std::span<const std::uint64_t> shape);

// Grows `axis` by `count`, and writes the new part. If that fails, the shape is as before.
void append(const Object& dataset, int axis, std::uint64_t count, const WriteSource& source,
            const WorkOptions& options);
void append(const Object& dataset, int axis, std::uint64_t count, const Column& values,
            const WorkOptions& options);

}  // namespace slab
