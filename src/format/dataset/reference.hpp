// Format specification VIII.B, "Reference Encoding (Revised)".
// Format specification VIII.C, "Reference Encoding (Backward Compatibility)".
//
// A reference is an element that points to an object, a region of a dataset, or an attribute. We
// call the revised kind "general". libhdf5 stores a size before such a reference's heap ID, which
// the specification leaves out.
#pragma once

#include <optional>
#include <string>

#include "format/container.hpp"
#include "format/dataset/stored_selection.hpp"
#include "types/datatype.hpp"

namespace slab {

struct Reference {
  Address object = kNoAddress;
  std::optional<std::string> file{};  // This is set if the object lies in another file.
  std::optional<StoredSelection> region{};
  std::optional<std::string> attribute{};
};

// Parses an element as `file` stores it. Returns nothing for a null reference.
std::optional<Reference> read_reference(const Container& file, ReferenceKind kind, Bytes element);

}  // namespace slab
