#pragma once

#include "libhdf5/module/describe.hpp"

namespace slab {

// An attribute to write to, in place of any of that name. If it is refused, that one is kept.
// `stored` is libhdf5's form of the type, which may be a committed one.
Id make_attribute(hid_t owner, const std::string& name, const Datatype& type, hid_t stored,
                  const Extent& extent);

// It is false too if the object has so many that finding out would take long.
bool are_attributes_readable(hid_t owner);

}  // namespace slab
