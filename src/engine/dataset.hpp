#pragma once

#include "engine/object.hpp"
#include "format/index/chunk_index.hpp"

namespace slab {

// An open dataset. Immutable, so safe for many threads.
class Dataset {
 public:
  explicit Dataset(Object object);

  [[nodiscard]] const Object& object() const { return object_; }
  [[nodiscard]] const File& file() const { return *object_.file; }
  [[nodiscard]] const DatasetHeader& header() const { return header_; }

  // Looks a chunk up in this dataset's index. The location lies within the file, its mask tells of
  // every filter that was skipped, and if all were, its size is that of a chunk.
  ChunkLocation locate(ChunkIndex& index, Coordinates chunk) const;

  // Names a chunk by the coordinates of its first element, as the HDF5 tools do.
  [[nodiscard]] std::string describe_chunk(Coordinates chunk) const;

 private:
  [[nodiscard]] bool is_edge(Coordinates chunk) const;

  Object object_;
  DatasetHeader header_;
};

}  // namespace slab
