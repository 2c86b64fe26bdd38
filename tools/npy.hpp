#pragma once

#include <h5slab.hpp>
#include <string>

namespace h5slab::tools {

// All that precedes the elements in NumPy's .npy format, for a row-major array of a native type.
std::string npy_header(const Type& type, const Extents& shape);

}  // namespace h5slab::tools
