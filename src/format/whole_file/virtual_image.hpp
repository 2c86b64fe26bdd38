// Writes the image of a file that holds one virtual dataset. This is the reverse of what
// format/dataset/virtual_sources.hpp and the parsers of a dataset's messages do.
#pragma once

#include <vector>

#include "format/dataset/virtual_sources.hpp"

namespace slab {

struct VirtualImageSpec {
  std::string_view name;
  Shape shape;
  Bytes datatype_message;
  Bytes fill_value;  // This is one element, or no bytes for none.
  // Each selection is a regular hyperslab, or everything.
  std::span<const VirtualMapping> mappings;
};

std::vector<Byte> make_virtual_image(const VirtualImageSpec& spec);

}  // namespace slab
