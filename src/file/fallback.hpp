// libhdf5/ implements this, to undo filters that we have no codec for. Each call takes one lock for
// the whole process, and fails as "unsupported" if the module cannot be loaded.
#pragma once

#include "codec/codec.hpp"

namespace slab {

// This codec undoes any one filter that libhdf5 has, or finds a plugin for.
extern const Codec kFallbackCodec;

}  // namespace slab
