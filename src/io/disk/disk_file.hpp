// Opens files on a disk for writing.
#pragma once

#include <optional>
#include <string>

#include "io/writable_file.hpp"

namespace slab {

// The result has an exclusive lock.
std::unique_ptr<WritableFile> open_writable_file(const std::string& path, Locking locking);

// The result has an exclusive lock, and the rights of `model` if that is given. It is nameless
// until it is published at `path`, or where a symbolic link there leads. On a file system without
// nameless files it has that name at once, and loses it unless it is published.
std::unique_ptr<WritableFile> make_new_file(const std::string& path, Locking locking,
                                            const std::optional<std::string>& model = {});

}  // namespace slab
