#pragma once

#include "libhdf5/module/translations.hpp"

namespace slab {

// Returns an attribute to write to: the one of that name if it has the same type and shape, and
// otherwise a new one. Unless it `may_replace`, it returns no identifier if the old one would have
// to go and libhdf5 might then refuse the new. `stored` is libhdf5's form of the type, which may be
// a committed one.
Id make_attribute(hid_t owner, const std::string& name, hid_t creation, const Datatype& type,
                  const Translations::Stored& stored, const Extent& extent, bool may_exist,
                  bool may_replace);

}  // namespace slab
