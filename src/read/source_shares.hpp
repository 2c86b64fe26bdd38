// Carries a selection through a virtual dataset's mappings, to the datasets that store its
// elements.
#pragma once

#include <span>

#include "file/open_sources.hpp"
#include "select/mapping/excerpt.hpp"

namespace slab {

// What one dataset has of the wanted elements, with the ordinals that they have among those. The
// dataset is not virtual. Elements that no source has come from a Dataset::unwritten().
struct SourceShare {
  SourcePtr dataset;
  Excerpt excerpt;
  std::vector<SourcePtr> reached_through{};  // These virtual datasets lie between it and the top.
};

// Visits shares that hold each wanted element once. They come in waves, which bound the memory and
// the open files; most reads have just one. Only the sources that have a share are opened, on up to
// `threads` threads. One that is missing fails as "no file", unless the file's options say to fill.
void for_each_wave(const Dataset& dataset, const Excerpt& wanted, int threads,
                   FunctionRef<void(std::span<SourceShare>)> visit);

// Returns whether any dataset that has a share satisfies `predicate`. It fails as a read would.
bool any_source(const Dataset& dataset, const Excerpt& wanted, int threads,
                FunctionRef<bool(const Dataset&)> predicate);

}  // namespace slab
