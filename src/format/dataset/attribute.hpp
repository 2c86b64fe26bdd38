// An object's attributes, however it keeps them: as messages in its header (compact), or in a
// fractal heap with a B-tree of name hashes (dense).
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

// In no particular order. Only the names are parsed, so a damaged type or value hides nothing.
std::vector<AttributeName> read_attribute_names(const ObjectHeader& object);

// An attribute reads like a compact dataset.
std::optional<DatasetHeader> find_attribute(const ObjectHeader& object, std::string_view name);

}  // namespace slab
