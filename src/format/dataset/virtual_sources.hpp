#pragma once

#include <compare>
#include <set>
#include <string>

#include "format/dataset/dataset_header.hpp"
#include "format/dataset/stored_selection.hpp"

namespace slab {

// A dataset that a virtual dataset draws on. In both names, "%b" stands for the number of a block
// and "%%" for a percent sign. The file "." is the virtual dataset's own.
struct VirtualSource {
  std::string file;
  std::string dataset;

  // With the names as they stand in that block.
  [[nodiscard]] VirtualSource of_block(std::uint64_t block) const;
  [[nodiscard]] bool is_numbered() const { return of_block(0) != of_block(1); }

  auto operator<=>(const VirtualSource&) const = default;
};

struct VirtualMapping {
  VirtualSource source;
  StoredSelection in_source;
  StoredSelection in_virtual;
};

std::vector<VirtualMapping> read_virtual_mappings(const Container& file, const Layout& layout);

std::set<VirtualSource> read_virtual_sources(const Container& file, const Layout& layout);

}  // namespace slab
