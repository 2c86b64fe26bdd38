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

// Each of these takes the file's turn itself. The names come in the order of creation.
std::vector<std::string> names_of_attributes(const Object& object);
bool has_attribute(const Object& object, std::string_view name);
WholeAttribute load_attribute(const Object& object, const std::string& name);
void store_attribute(const Object& object, const std::string& name,
                     const WholeAttribute& attribute);
void remove_attribute(const Object& object, const std::string& name);

}  // namespace slab
