// These change an object's attributes and its comment, and all need a FileAccess for writing.
#pragma once

#include "file/object.hpp"
#include "write/rows.hpp"

namespace slab {

// The rows must have been made for `type`.
void write_attribute(const Object& object, const std::string& name, const StoredType& type,
                     const Extent& extent, Rows rows);
void delete_attribute(const Object& object, const std::string& name);

void set_comment(const Object& object, const std::string& comment);

}  // namespace slab
