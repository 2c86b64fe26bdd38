#include "format/dataset/virtual_sources.hpp"

#include <vector>

#include "format/checksum.hpp"
#include "format/global_heap.hpp"

namespace slab {

VirtualSource VirtualSource::of_block(std::uint64_t block) const {
  const auto expanded = [block](std::string_view pattern) {
    std::string name;
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      const bool is_escape = pattern[i] == '%' && i + 1 < pattern.size();
      if (is_escape) ++i;
      if (is_escape && pattern[i] == 'b') {
        name += std::to_string(block);
      } else {
        name += pattern[i];
      }
    }
    return name;
  };
  return {expanded(file), expanded(dataset)};
}

std::vector<VirtualMapping> read_virtual_mappings(const Container& file, const Layout& layout) {
  constexpr unsigned kFileIsShared = 1;
  constexpr unsigned kDatasetIsShared = 2;
  constexpr unsigned kFileIsOwn = 4;
  if (layout.mappings.collection == kNoAddress) return {};
  const Block block = GlobalHeap(file).object(layout.mappings, "virtual dataset mappings");
  verify_trailing_checksum(block);
  Cursor cursor(block);
  const int version = cursor.expect_version(0, 1);

  // From version 1 on, a mapping can borrow a name from an earlier one.
  const auto read_name = [&](std::vector<std::string_view>& names, bool is_shared) {
    const std::uint64_t earlier = is_shared ? cursor.length() : 0;
    if (is_shared && earlier >= names.size()) {
      block.reject("there is no earlier mapping {}", earlier);
    }
    names.push_back(is_shared ? names[earlier] : cursor.terminated_text());
  };
  std::vector<std::string_view> files;
  std::vector<std::string_view> datasets;
  std::vector<VirtualMapping> mappings;
  for (std::uint64_t left = cursor.length(); left > 0; --left) {
    const unsigned flags = version > 0 ? cursor.u8() : 0;
    if ((flags & kFileIsOwn) != 0) {
      files.emplace_back(".");
    } else {
      read_name(files, (flags & kFileIsShared) != 0);
    }
    read_name(datasets, (flags & kDatasetIsShared) != 0);
    mappings.push_back({{std::string(files.back()), std::string(datasets.back())},
                        StoredSelection(cursor),
                        StoredSelection(cursor)});
  }
  return mappings;
}

std::set<VirtualSource> read_virtual_sources(const Container& file, const Layout& layout) {
  std::set<VirtualSource> sources;
  for (VirtualMapping& mapping : read_virtual_mappings(file, layout)) {
    sources.insert(std::move(mapping.source));
  }
  return sources;
}

}  // namespace slab
