// Writes elements as the cells of RFC 4180. Each field of a compound and each item of an array gets
// a cell, and a list gets one in all. Text is quoted, and a spreadsheet never takes it for a
// formula.
#pragma once

#include <string>

#include "tools/common/column.hpp"

namespace h5slab::tools {

// Returns the names of the cells of a compound, such as "position.x" or "flags[2]".
std::string csv_header(const Type& type);

void append_csv(const Column& column, Column::Place at, std::string& out);

}  // namespace h5slab::tools
