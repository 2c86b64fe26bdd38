// These write to a dataset that has strings or lists.
#pragma once

#include "file/object.hpp"
#include "read/read.hpp"
#include "select/space.hpp"
#include "write/rows.hpp"

namespace slab {

// libhdf5 takes the elements, and frees the heap's objects that they replace.
void write_through_libhdf5(const Object& dataset, const Space& file_space, const Rows& rows);

// Many strings or lists that replace none need libhdf5 only to find room for them. Returns false if
// these are not such, and then has done nothing.
[[nodiscard]] bool try_writing_in_bulk(const Object& dataset, const Space& file_space,
                                       const Column& values, const WorkOptions& options);

}  // namespace slab
