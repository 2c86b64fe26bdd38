#pragma once

#include <h5slab.hpp>
#include <string>

namespace h5slab::tools {

// Returns all that precedes the elements in NumPy's .npy format, for a row-major array of a type
// that came from output_type().
std::string npy_header(const Type& type, Extents shape);

}  // namespace h5slab::tools
