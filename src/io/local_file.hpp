#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "io/byte_source.hpp"

namespace slab {

enum class Locking : std::uint8_t {
  best_effort,  // The file is locked, unless the file system cannot do that.
  required,
  off,
};

enum class Lock : std::uint8_t { none, shared, exclusive };

// Returns what HDF5_USE_FILE_LOCKING asks for, read as libhdf5 reads it.
Locking locking_from_environment();

// Opens a file for reading, under the shared flock that libhdf5's readers take. The lock lasts
// until the source is destroyed in this process and in every child forked meanwhile.
std::unique_ptr<ByteSource> open_local_file(const std::string& path, Locking locking);

}  // namespace slab
