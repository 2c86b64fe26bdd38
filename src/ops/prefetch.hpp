// A walk over a remote file would wait for a round trip at each object. So many threads first parse
// the objects that lie ahead of it, only to bring their bytes into the source's cache.
#pragma once

#include <set>
#include <vector>

#include "format/container.hpp"

namespace slab {

// So many objects fit in that cache with room to spare.
inline constexpr std::size_t kMostPrefetchedObjects = 768;

// Fetches the headers, attributes and links of the objects, which come in the order of their need.
// If `descends` is set, a group's members come before the next object. Returns those that it got to
// within the limit. Damage is left for the walk to find.
std::set<Address> prefetch_objects(const Container& file, std::span<const Address> objects,
                                   bool descends);

}  // namespace slab
