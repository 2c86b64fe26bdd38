#pragma once

#include <h5slab.h>

#include <memory>

#include "io/http/storage_options.hpp"

namespace slab {

// Takes over the callback's context, even if it fails.
std::shared_ptr<const StorageOptions> to_storage_options(const h5slab_storage_options* given);

}  // namespace slab
