// Encodes whole chunks on every core, and has the program's libhdf5 store them.
#pragma once

#include "codec/pipeline/pipeline.hpp"
#include "dropin/hdf5_api.hpp"
#include "select/space.hpp"
#include "write/scatter.hpp"

namespace slab::hdf5 {

// A ChunkFormat says how a dataset's elements become its stored chunks.
struct ChunkFormat {
  TypePtr type;
  Shape shape;
  Pipeline pipeline;
  std::vector<Byte> padding;  // This element lies past the dataset's edge. It may be unknown.

  [[nodiscard]] std::uint64_t nbytes() const { return element_count(shape) * type->size; }
};

// Returns 0 for a chunk that is not stored. If libhdf5 has it in its cache, it flushes it first.
Size stored_nbytes(const Api& api, Hid dataset, const PerAxis& first_element);

// `in_file` must select all that the dataset has of each chunk that it touches, and the dataset
// must have several. libhdf5 is called on this thread alone, and gets the chunks in order. After a
// failure, all of them must be written again.
//
// After a write of only one chunk, libhdf5 would read it with its old mask of skipped filters. So
// that chunk must be new, and if it would skip a filter, this writes nothing and returns false.
[[nodiscard]] bool write_whole_chunks(const Api& api, const Call& call, const ChunkFormat& format,
                                      const Space& in_file, const Scatter& elements);

}  // namespace slab::hdf5
