// Finds a path to an object that was reached without one, as by a reference.
#pragma once

#include <optional>
#include <string>

#include "file/object.hpp"

namespace slab {

// Returns the first path of hard links from the root of the object's file to it, in the order of a
// visit by name. Returns none if there is no such path, or if each leads through a damaged group.
//
// It takes the file's turn itself. The snapshot keeps what the search has passed, so asking for
// many objects costs about as much as one visit.
std::optional<std::string> find_path_of(const Object& object);

}  // namespace slab
