// Changing a dataset's elements. All of these need a FileAccess for writing.
#pragma once

#include "read/read.hpp"
#include "values/column.hpp"
#include "write/scatter.hpp"

namespace slab {

// As it is now. Fails unless its elements can be written.
const DatasetHeader& writable_header(const Object& dataset);

// Fails unless libhdf5 can apply the dataset's filters.
void require_libhdf5_filters(const Object& dataset, const DatasetHeader& header);

// A null file space is the whole dataset. A bad argument is found before anything is written.
void write(const Object& dataset, const WriteSource& source, const Space* file_space,
           const WorkOptions& options);
void write_values(const Object& dataset, const Column& values, const Space* file_space,
                  const WorkOptions& options);

// Runs several writes to the dataset, and undoes them all if one fails.
void write_as_one(const Object& dataset, FunctionRef<void()> writes);

// The source's buffer is in device memory.
void write_from_device(const Object& dataset, const WriteSource& source, const Space* file_space,
                       void* stream, const WorkOptions& options);

void write_stored_chunk(const Object& dataset, std::span<const std::uint64_t> start,
                        std::uint32_t skipped_filters, Bytes stored);

}  // namespace slab
