#pragma once

#include "codec/codec.hpp"

namespace slab {

// Makes the filter available to libhdf5, and returns whether that succeeded. If libhdf5 has not
// loaded it and we can encode it, libhdf5 gets our codec; otherwise a plugin is looked for. libhdf5
// needs the filter to shrink a dataset, and to filter variable-length data.
bool provide_filter(std::uint16_t id);

}  // namespace slab
