// Opening files for writing, and finding those that this process has open already.
#pragma once

#include "file/file.hpp"

namespace slab {

// The result counts one more open.
std::shared_ptr<Writer> open_writer(const std::string& path, const FileOptions& options);

// Returns null if there is none.
std::shared_ptr<Writer> find_writer(const std::string& path);

}  // namespace slab
