#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/descriptor.hpp"

namespace slab {

// Returns what HDF5_USE_FILE_LOCKING asks for, read as libhdf5 reads it.
Locking locking_from_environment();

// Reads a file as it lies on the disk. Its watch starts now, so take any lock first. That lasts
// until the source is destroyed in this process and in every child forked meanwhile.
std::unique_ptr<ByteSource> local_file_on(std::unique_ptr<Descriptor> descriptor);

// It takes no lock.
std::unique_ptr<ByteSource> open_local_file(const std::string& path);

}  // namespace slab
