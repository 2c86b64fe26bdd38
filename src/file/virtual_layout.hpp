#pragma once

#include <optional>
#include <vector>

#include "file/object.hpp"
#include "format/dataset/virtual_sources.hpp"

namespace slab {

// The sources of a virtual dataset may themselves be virtual, to this depth.
inline constexpr int kMaxVirtualDepth = 16;
[[noreturn]] void fail_too_deeply_nested();

// The mappings of a virtual dataset, with all that is unlimited in them cut to what the sources
// hold at one moment. It keeps no file open.
struct VirtualLayout {
  // Both selections are regions or products of forward slices, and have as many elements.
  struct Mapping {
    std::size_t source;
    Selection in_virtual;
    std::optional<Selection> in_source;  // Without one, it is all of the source, in order.
    std::vector<Index> source_bounds;    // A source of at least this shape holds `in_source`.
  };

  Shape shape;
  std::vector<VirtualSource> sources;  // Each comes once, and its names have no "%" escapes.
  std::vector<Mapping> mappings;       // None is empty. Where they overlap, the later one counts.
};

// Opens only the sources of unlimited mappings, since those decide the shape.
VirtualLayout resolve_layout(const Object& dataset, const DatasetHeader& header);

// Looks for a source where libhdf5 does. Fails as "no file" or "not found" if it is missing.
Object open_source(const Object& dataset, const VirtualSource& source);

// Does the same, but returns nothing for a source that is missing, or is no dataset.
std::optional<Object> find_source(const Object& dataset, const VirtualSource& source);

// Counts the sources whose names follow the pattern. As in libhdf5, they end before the first gap.
std::uint64_t count_numbered_sources(const Object& dataset, const VirtualSource& pattern);

inline bool is_missing(const Error& error) {
  return error.cause() == Cause::no_file || error.cause() == Cause::not_found;
}

}  // namespace slab
