#pragma once

#include "libhdf5/module/describe.hpp"

namespace slab {

// An attribute to write to, in place of any of that name. If it is refused, that one is kept.
Id make_attribute(hid_t owner, const std::string& name, const Datatype& type, const Extent& extent);

}  // namespace slab
