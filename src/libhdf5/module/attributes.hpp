#pragma once

#include "libhdf5/module/to_libhdf5.hpp"

namespace slab {

// Returns an attribute to write to: the one of that name if it has the same type and shape, and
// otherwise a new one. Returns no identifier if the old one would have to go, and may not. `stored`
// is libhdf5's form of the type, which may be a committed one.
Id make_attribute(hid_t owner, const std::string& name, const Datatype& type, hid_t stored,
                  const Extent& extent, bool may_replace);

}  // namespace slab
