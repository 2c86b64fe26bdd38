// Format specification IV.A.2.m, "The Attribute Message".
//
// An object keeps its attributes as messages in its header (compact), or in a fractal heap with a
// B-tree of name hashes (dense). These functions read both.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/dataset/dataset_header.hpp"

namespace slab {

struct AttributeName {
  std::string name;
  std::optional<std::int64_t> creation_order;
};

// Returns how many attributes there are, and parses none of them.
std::uint64_t count_attributes(const ObjectHeader& object);

// Returns the names in no particular order. Only the names are parsed, so a damaged type or value
// hides nothing.
std::vector<AttributeName> read_attribute_names(const ObjectHeader& object);

// Returns the attribute as the header of a compact dataset, or nothing if there is none of that
// name.
std::optional<DatasetHeader> find_attribute(const ObjectHeader& object, std::string_view name);

}  // namespace slab
