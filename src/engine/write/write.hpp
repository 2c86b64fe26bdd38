// Changing a dataset's elements and its shape. All of these need a FileAccess for writing.
#pragma once

#include "engine/column.hpp"
#include "engine/read.hpp"
#include "engine/write/scatter.hpp"

namespace slab {

// A null file space is the whole dataset. A bad argument is found before anything is written.
void write(const Object& dataset, const WriteSource& source, const Space* file_space,
           const WorkOptions& options);
void write_values(const Object& dataset, const Column& values, const Space* file_space,
                  const WorkOptions& options);

// The source's buffer is in device memory.
void write_from_device(const Object& dataset, const WriteSource& source, const Space* file_space,
                       void* stream, const WorkOptions& options);

void write_stored_chunk(const Object& dataset, std::span<const std::uint64_t> start,
                        std::uint32_t skipped_filters, Bytes stored);

void resize(const Object& dataset, std::span<const std::uint64_t> shape);

// Grows `axis` by `count`, and writes the new part. If that fails, the shape is as before.
void append(const Object& dataset, int axis, std::uint64_t count, const WriteSource& source,
            const WorkOptions& options);
void append(const Object& dataset, int axis, std::uint64_t count, const Column& values,
            const WorkOptions& options);

}  // namespace slab
