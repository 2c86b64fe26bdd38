// Keeps the sources of virtual datasets open from one read to the next. All of a process's virtual
// datasets share one bound on their number, which follows from its limit on descriptors. All of
// this is safe for many threads.
#pragma once

#include <memory>

#include "file/dataset.hpp"

namespace slab {

// A source stays open, and counts against spare_source_count(), while such a pointer lives.
using SourcePtr = std::shared_ptr<const Dataset>;

// Returns how many more sources reads may hold before they should let some go.
std::size_t spare_source_count();

// Returns null unless the source of this number is open already.
SourcePtr find_open_source(const Dataset& dataset, std::size_t source);

// Opens a source of `dataset`, which is `top` or lies behind it. Fails as open_source() does, and
// as "stale" if the file has changed since `top` first used it, or if an input no longer fits its
// join.
SourcePtr keep_source_open(const Dataset& top, const Dataset& dataset, std::size_t source);

// Holds `top` to this version of a file, as if it had drawn on it.
void note_source_file(const Dataset& top, const File& file);

// Fails as "stale" unless each file that this handle has drawn on still has its name and its
// values.
void require_sources_unchanged(const Dataset& top);

}  // namespace slab
