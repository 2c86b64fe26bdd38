#pragma once

#include <h5slab.h>

#include "file/options.hpp"

namespace slab {

// Checks a caller's options, which may be null, and fills in the defaults.
FileOptions to_file_options(const h5slab_file_options* given);

}  // namespace slab
