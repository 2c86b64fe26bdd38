// Where validity bits lie. They go by an object's name, and it may have been reached by any other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "file/dataset.hpp"

namespace slab {

// What lies at PATH_validity, for each hard link PATH to the table. The file is searched only if
// the table has several, was moved, or was reached by a reference.
std::vector<Object> find_mask_groups(const Object& table);

// Whatever else has the column's name there is the user's own.
std::optional<Dataset> find_mask(const std::vector<Object>& mask_groups, const std::string& column);

// For a dataset that is a column of some group, which need not be the one that it was reached by.
std::optional<Dataset> find_mask_of_member(const Object& dataset);

}  // namespace slab
