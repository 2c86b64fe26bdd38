#pragma once

#include <memory>
#include <vector>

#include "io/byte_source.hpp"

namespace slab {

// Presents bytes as a file, whose id is that of no other file, on a disk or in this process.
std::unique_ptr<ByteSource> make_memory_file(std::vector<Byte> bytes);

}  // namespace slab
