#pragma once

#include <h5slab.h>

#include "write/session/editor.hpp"

namespace slab {

// Takes the layout, the chunk shape and the filters. The spec has its rank already.
void set_storage(const h5slab_dataset_options& options, DatasetSpec& spec);

// Call this after set_storage().
void set_external_files(const h5slab_dataset_options& options, DatasetSpec& spec);

}  // namespace slab
