// Writes elements as text. Floats get the fewest digits that read back to the same value, strings
// are quoted and escaped, compounds stand in (), and arrays and lists in []. What is missing is
// null.
#pragma once

#include <string>

#include "tools/common/column.hpp"

namespace h5slab::tools {

void append_value(const Column& column, Column::Place at, std::string& out);

// Appends a number, or with `part` 1, the imaginary part of a complex one.
void append_shortest(const Column& column, Column::Place at, std::size_t part, std::string& out);

}  // namespace h5slab::tools
