#pragma once

#include <h5slab.h>

#include "io/writable_file.hpp"

namespace slab {

// Presents a caller's callbacks as a file, which keeps `owner` for as long as it may call them. It
// fails if one is missing that reading needs, or with `writes` one that writing does.
std::unique_ptr<WritableFile> make_callback_file(const h5slab_source& source, bool writes,
                                                 std::shared_ptr<const void> owner);

}  // namespace slab
