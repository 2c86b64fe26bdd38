// Format specification IV.A.2.c, "The Link Info Message".
//
// A group keeps its links in a symbol table (old style), as messages in its header (compact), or in
// a fractal heap with a B-tree of name hashes (dense). These functions read all three.
#pragma once

#include <optional>
#include <vector>

#include "format/group/link_message.hpp"
#include "format/object_header.hpp"

namespace slab {

// Returns nothing if the group has no link of this name.
std::optional<Link> find_link(const ObjectHeader& group, std::string_view name);

// Returns whether the object is a group that records the order in which its links were created.
bool tracks_link_order(const ObjectHeader& object);

// Returns how many links there are, and parses none of them.
std::uint64_t count_links(const ObjectHeader& group);

// Reads all the indexes and the heap of a new-style group, and so fails if a checksum is wrong.
// That takes far less time than read_links().
void verify_dense_links(const ObjectHeader& group);

// Fails if the group has a heap of links, and its record of free space is damaged.
void verify_free_space_of_links(const ObjectHeader& group);

// Returns the links in no particular order.
std::vector<Link> read_links(const ObjectHeader& group);

}  // namespace slab
