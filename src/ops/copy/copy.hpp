// Copies an object and all below it, within a file or into another.
#pragma once

#include "ops/copy/options.hpp"

namespace slab {

// Does what h5slab_object_copy documents. It takes the files' turns itself, one at a time.
void copy_object(const Object& source, const Object& group, const std::optional<std::string>& path,
                 const CopyOptions& options);

}  // namespace slab
