// These change a dataset's elements, and all need a FileAccess for writing.
#pragma once

#include "read/read.hpp"
#include "values/column.hpp"
#include "write/chunk_producer.hpp"

namespace slab {

// A null file space is the whole dataset. A bad argument is found before anything is written.
void write(const Object& dataset, const WriteSource& source, const Space* file_space,
           const WorkOptions& options);
void write_values(const Object& dataset, const Column& values, const Space* file_space,
                  const WorkOptions& options);

// Writes all of the producer's parts, or none if anything fails. The options apply to each part.
void write_produced(const Object& dataset, ChunkProducer& producer, const WorkOptions& options);

// Stores bytes that are encoded already as the chunk that begins at the element `start`.
void write_stored_chunk(const Object& dataset, std::span<const std::uint64_t> start,
                        std::uint32_t skipped_filters, Bytes stored);

}  // namespace slab
