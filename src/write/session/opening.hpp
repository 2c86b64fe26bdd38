#pragma once

#include "file/file.hpp"

namespace slab {

// Opens a file in any mode. If this process is writing it, the result shares that Writer, and so
// sees the uncommitted changes. commits.hpp has the calls that end a writable open.
std::shared_ptr<const File> open_file(const std::string& path, const FileOptions& options);

}  // namespace slab
