#pragma once

#include <span>

#include "file/object.hpp"
#include "format/dataset/dataset_header.hpp"

namespace slab {

// Returns whether growing the dataset has libhdf5 fill chunks, or filter old edge chunks.
bool growth_touches_chunks(const DatasetHeader& header);

// Changes the shape, and keeps every value that remains, even under a lossy filter. The caller
// holds a FileAccess for writing.
void resize(const Object& dataset, std::span<const std::uint64_t> shape);

}  // namespace slab
