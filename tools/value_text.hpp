// Elements as text. Floats get the fewest digits that read back to the same value, strings are
// quoted and escaped, compounds stand in (), and arrays and lists in [].
#pragma once

#include <functional>
#include <h5slab.hpp>
#include <string>

namespace h5slab::tools {

// Appends the text of element `i`.
using ValuePrinter = std::function<void(std::uint64_t i, std::string& out)>;

// Both borrow the elements, whose type came from output_type().
ValuePrinter make_value_printer(const Type& type, const void* elements);
ValuePrinter make_value_printer(Values values);

}  // namespace h5slab::tools
