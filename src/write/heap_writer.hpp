#pragma once

#include "file/object.hpp"
#include "select/space.hpp"
#include "write/rows.hpp"

namespace slab {

// Writes to a dataset that has strings or lists. The heap is libhdf5's to manage, so that takes all
// of its elements.
void write_through_libhdf5(const Object& dataset, const Space& file_space, const Rows& rows);

}  // namespace slab
