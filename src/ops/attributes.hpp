// Reads and writes an attribute whole, in the type that the file stores.
#pragma once

#include <string>
#include <vector>

#include "file/object.hpp"
#include "values/column.hpp"
#include "write/session/editor.hpp"

namespace slab {

struct WholeAttribute {
  StoredType stored;
  Extent extent;
  Column values;
};

using NamedAttributes = std::vector<std::pair<std::string, WholeAttribute>>;

// Each of these takes the file's turn itself. The names come in the order of creation.
std::vector<std::string> names_of_attributes(const Object& object);
bool has_attribute(const Object& object, std::string_view name);
WholeAttribute load_attribute(const Object& object, const std::string& name);

// Returns all of the object's attributes, or none if they are too large together, or if one has a
// reference or a committed type.
std::optional<NamedAttributes> load_plain_attributes(const Object& object,
                                                     std::uint64_t most_nbytes);

void store_attribute(const Object& object, const std::string& name,
                     const WholeAttribute& attribute);
void remove_attribute(const Object& object, const std::string& name);

}  // namespace slab
