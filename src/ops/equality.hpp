// Tells whether a file holds already what a copy would bring into it.
#pragma once

#include "file/dataset.hpp"

namespace slab {

// Both take the files' turns themselves, and compare types, shapes and bytes. The second passes
// over one attribute.
bool have_equal_elements(const Dataset& a, const Dataset& b);
bool have_equal_attributes(const Object& a, const Object& b, std::string_view ignored);

}  // namespace slab
