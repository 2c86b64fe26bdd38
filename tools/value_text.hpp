#pragma once

#include <functional>
#include <h5slab.hpp>
#include <string>

namespace h5slab::tools {

// Appends one element's text. Floats get the fewest digits that read back to the same value.
using ValuePrinter = std::function<void(const char* element, std::string& out)>;

// For a native type.
ValuePrinter make_value_printer(const Type& type);

}  // namespace h5slab::tools
