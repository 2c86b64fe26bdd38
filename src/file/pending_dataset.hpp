// Describes a dataset with the changes that the file's bytes do not show yet.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <vector>

#include "format/dataset/dataset_header.hpp"
#include "io/byte_range.hpp"

namespace slab {

// A dirty chunk has been written, and not yet encoded and stored. It has all of the chunk's
// elements, or else it is a patch: one run of them, which lies over the old chunk.
struct DirtyChunk {
  Buffer elements;               // They are in the file's type.
  std::uint64_t first_byte = 0;  // They begin here in the chunk.
  ChunkLocation old{};           // The stored chunk that this one replaces, if any, lies here.
  std::uint64_t last_use = 0;    // The write cache numbers its uses.
  bool came_whole = false;       // One write gave it all elements, so no more are expected.

  // Returns whether these bytes of the chunk begin within its elements, or just after them.
  [[nodiscard]] bool reaches(ByteRange run) const {
    return run.begin >= first_byte && run.begin <= first_byte + elements.size();
  }
};

// Its const members are safe for many threads.
struct PendingDataset {
  struct RowMajor {
    using is_transparent = void;
    bool operator()(Coordinates a, Coordinates b) const {
      return std::ranges::lexicographical_compare(a, b);
    }
  };
  using DirtyChunks = std::map<std::vector<Index>, DirtyChunk, RowMajor>;

  std::shared_ptr<DatasetHeader> header;
  const ByteSource* file;
  std::uint64_t superblock_offset;
  DirtyChunks dirty{};

  [[nodiscard]] bool is_patch(const DirtyChunk& chunk) const {
    return chunk.elements.size() < header->chunk_nbytes;
  }

  void put_fill_value(MutableBytes elements) const;

  // Decodes a stored chunk into `elements`, with the fill value for those that a short one lacks.
  // Returns whether it was short.
  bool load(Coordinates chunk, const ChunkLocation& location, CodecScratch& scratch,
            MutableBytes elements) const;

  // Returns all elements of a dirty chunk. Those of a patch are put together in `room`.
  Bytes all_elements(Coordinates chunk, const DirtyChunk& changed, CodecScratch& scratch,
                     Buffer& room) const;
};

}  // namespace slab
