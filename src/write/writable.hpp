// These find out, before a write begins, whether it can succeed. Both need a FileAccess for
// writing.
#pragma once

#include "file/object.hpp"
#include "format/dataset/dataset_header.hpp"

namespace slab {

// Returns the header as it is now. Fails unless the dataset's elements can be written.
const DatasetHeader& writable_header(const Object& dataset);

// Fails unless libhdf5 can apply the dataset's filters.
void require_libhdf5_filters(const Object& dataset, const DatasetHeader& header);

}  // namespace slab
