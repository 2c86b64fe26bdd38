// Opening files for writing, and finding those that this process has open already.
#pragma once

#include "engine/file.hpp"

namespace slab {

// The result counts one more open.
std::shared_ptr<Writer> open_writer(const std::string& path, const FileOptions& options);

// Null if there is none.
std::shared_ptr<Writer> find_writer(const std::string& path);

// Finishes the commit that a writer died in, or else cuts off what it wrote after its last one.
// Returns whether there was anything to do. Fails, and changes nothing, unless the file is sound.
bool clear_up_after_writer(WritableFile& disk);

// The same for a file that is not open.
bool recover_file(const std::string& path);

}  // namespace slab
