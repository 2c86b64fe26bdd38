#pragma once

#include <map>
#include <span>
#include <vector>

#include "write/session/writer.hpp"

namespace slab {

// In a resize, libhdf5 filters anew the chunks that the edge comes to cut, and those that were
// unfiltered while it did. CutChunks holds those in memory as they are stored, so that they can be
// stored again where libhdf5 might lose them. If there are any, the dataset has no dirty chunk
// left.
class CutChunks {
 public:
  CutChunks(const Object& dataset, const Shape& wanted);

  // Returns the greatest shape that holds none of them.
  [[nodiscard]] std::span<const std::uint64_t> shape_without() const { return shape_without_; }

  [[nodiscard]] bool is_empty() const { return chunks_.empty(); }
  [[nodiscard]] bool any_skips_a_filter() const;

  // This decodes them all, so it also finds one that is damaged.
  [[nodiscard]] bool would_any_be_spoilt();

  // Call this within Writer::undoably(), once the dataset has the wanted shape.
  void store_again();

 private:
  struct Stored {
    Buffer bytes;
    std::uint32_t skipped_filters;
  };

  [[nodiscard]] ChunkLocation locate(Coordinates chunk) const;
  void take_last_along(std::size_t axis, Shape face);
  Bytes elements_of(Coordinates chunk, const Stored& stored);

  const Object& dataset_;
  Writer& writer_;
  const DatasetHeader& header_;
  Shape wanted_;
  std::vector<std::uint64_t> shape_without_;
  std::map<std::vector<Index>, Stored> chunks_;
  Buffer elements_;
  CodecScratch scratch_;
};

}  // namespace slab
