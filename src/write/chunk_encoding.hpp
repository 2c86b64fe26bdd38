// No filter gets to spoil a chunk's values. One that would is skipped for that chunk, which the
// format provides for and every reader follows.
#pragma once

#include <optional>
#include <span>

#include "codec/pipeline/encoder.hpp"
#include "file/object.hpp"
#include "format/dataset/dataset_header.hpp"

namespace slab {

// None if libhdf5 is to get the elements.
std::optional<EncodedChunk> encode_for_storing(const DatasetHeader& header, Bytes elements,
                                               CodecScratch& scratch);

// In a plain resize, libhdf5 filters anew the chunks that the edge comes to cut, and those that
// were unfiltered while it did. Here, if it would spoil any, they are dropped and stored again.
void resize_keeping_values(const Object& dataset, std::span<const std::uint64_t> shape);

}  // namespace slab
