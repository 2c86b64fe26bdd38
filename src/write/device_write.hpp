#pragma once

#include "write/write.hpp"

namespace slab {

// Does what write() does, for a source whose buffer is in device memory. The elements come to the
// host in the order of `stream`.
void write_from_device(const Object& dataset, const WriteSource& source, const Space* file_space,
                       void* stream, const WorkOptions& options);

}  // namespace slab
