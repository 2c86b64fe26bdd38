// Format specification III.F, "Global Heap Block for Virtual Datasets".
#pragma once

#include <compare>
#include <set>
#include <string>

#include "format/dataset/dataset_header.hpp"
#include "format/dataset/stored_selection.hpp"

namespace slab {

// A source is a dataset that a virtual dataset draws on. In both names, "%b" stands for the number
// of a block and "%%" for a percent sign. The file "." is the virtual dataset's own.
struct VirtualSource {
  std::string file;
  std::string dataset;

  // Returns the source with "%b" and "%%" replaced, for the block of this number.
  [[nodiscard]] VirtualSource of_block(std::uint64_t block) const;
  // Returns whether either name holds "%b".
  [[nodiscard]] bool is_numbered() const { return of_block(0) != of_block(1); }

  auto operator<=>(const VirtualSource&) const = default;
};

// A mapping pairs the elements that it selects in the source with those in the virtual dataset.
struct VirtualMapping {
  VirtualSource source;
  StoredSelection in_source;
  StoredSelection in_virtual;
};

std::vector<VirtualMapping> read_virtual_mappings(const Container& file, const Layout& layout);

// Returns each source once, however many mappings name it.
std::set<VirtualSource> read_virtual_sources(const Container& file, const Layout& layout);

}  // namespace slab
