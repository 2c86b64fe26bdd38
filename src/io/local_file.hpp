#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/descriptor.hpp"

namespace slab {

// Returns what HDF5_USE_FILE_LOCKING asks for, read as libhdf5 reads it.
Locking locking_from_environment();

// Opens a file for reading, under the shared flock that libhdf5's readers take. The lock lasts
// until the source is destroyed in this process and in every child forked meanwhile.
std::unique_ptr<ByteSource> open_local_file(const std::string& path, Locking locking);

}  // namespace slab
