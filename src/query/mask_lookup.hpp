// Finds a table's validity masks. They lie under a name that comes from the table's own, but the
// table may have been reached by any of its other names.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "file/dataset.hpp"

namespace slab {

// Returns what lies at PATH_validity, for each hard link PATH to the table. The file is searched
// only if the table has several, was moved, or was reached by a reference.
std::vector<Object> find_mask_groups(const Object& table);

// Returns the first dataset of bytes that has the column's name in one of these groups. Anything
// else of that name is the user's own, and is passed over.
std::optional<Dataset> find_mask(const std::vector<Object>& mask_groups, const std::string& column);

// Returns the mask that a dataset has as a column of some group, which need not be the one that it
// was reached by.
std::optional<Dataset> find_mask_of_member(const Object& dataset);

}  // namespace slab
