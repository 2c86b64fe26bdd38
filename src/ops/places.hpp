// Finds where an object lies in its file. Each function takes the file's turn itself.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "file/object.hpp"

namespace slab {

// Returns the groups on the path by which the object was reached, from the nearest to the root.
std::vector<Object> groups_above(const Object& object);

// Returns the name of a hard link to the object, or none if it has been deleted. It searches the
// whole file unless one of the groups above `near` has such a link.
std::optional<std::string> find_name_of(const Object& object, const Object& near);

// Returns the start of `path` that names the first link that creating it would make.
std::string first_missing_link(const Object& group, const std::string& path);

}  // namespace slab
