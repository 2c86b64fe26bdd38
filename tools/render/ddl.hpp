// Describes types, spaces and selections in the language that h5dump writes.
#pragma once

#include <h5slab.hpp>
#include <string>

namespace h5slab::tools {

// Further lines are indented by `level` and more.
std::string type_ddl(const Type& type, std::size_t level);

std::string space_ddl(const Space& space);

// Returns the value of one of an enum's names, in decimal.
std::string enum_value_text(const Type& type, std::size_t i);

// Returns the name of a float that HDF5 predefines, such as "IEEE_F32" or "FLOAT_BFLOAT16". It is
// empty for any other.
std::string_view standard_float_name(const h5slab_type_info& info);

// Returns each point as "(1,2)", or each block as "(1,2)-(3,4)". The list is empty if the selection
// is unlimited.
std::vector<std::string> selection_items(const h5slab_selection& selection);

}  // namespace h5slab::tools
