// Gives a new dataset its filters exactly as another has them, so that it can take that one's
// chunks.
#pragma once

#include <hdf5.h>

#include "write/session/editor.hpp"

namespace slab {

// Gives the creation properties the spec's filters, which they borrow. No plugin is needed.
void set_copied_filters(hid_t creation, const DatasetSpec& spec);

}  // namespace slab
