#pragma once

#include <h5slab.hpp>
#include <string>

namespace h5slab::tools {

// Describes a type as `h5ls -v` does. Further lines are indented by `indent` and more.
std::string type_listing(const Type& type, std::size_t indent, bool keeps_utf8);

}  // namespace h5slab::tools
