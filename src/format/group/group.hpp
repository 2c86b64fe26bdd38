// A group's links, however it keeps them: in a symbol table (old style), as messages in its header
// (compact), or in a fractal heap with a B-tree of name hashes (dense).
#pragma once

#include <optional>
#include <vector>

#include "format/group/link_message.hpp"
#include "format/object_header.hpp"

namespace slab {

std::optional<Link> find_link(const ObjectHeader& group, std::string_view name);

bool tracks_link_order(const ObjectHeader& object);

// In no particular order.
std::vector<Link> read_links(const ObjectHeader& group);

}  // namespace slab
