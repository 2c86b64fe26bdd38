// References: elements that point to an object, a region of a dataset, or an attribute.
#pragma once

#include <optional>
#include <string>

#include "format/container.hpp"
#include "format/dataset/stored_selection.hpp"
#include "types/datatype.hpp"

namespace slab {

struct Reference {
  Address object = kNoAddress;
  std::optional<std::string> file{};  // If it is another.
  std::optional<StoredSelection> region{};
  std::optional<std::string> attribute{};
};

// `element` is as `file` stores it. None if it is a null reference.
std::optional<Reference> read_reference(const Container& file, ReferenceKind kind, Bytes element);

}  // namespace slab
