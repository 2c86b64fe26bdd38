#pragma once

#include "codec/codec.hpp"

namespace slab {

// Whether libhdf5 has the filter. Where it has not loaded one that we can encode, it gets our
// codec: it needs one to shrink a dataset, and to filter variable-length data.
bool provide_filter(std::uint16_t id);

}  // namespace slab
