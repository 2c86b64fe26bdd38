// What has been done to a dataset, and not yet handed to libhdf5.
#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "format/dataset/dataset_header.hpp"
#include "types/spare_bits.hpp"

namespace slab {

struct DirtyChunk {
  Buffer elements;
  ChunkLocation old;  // What it replaces.
  std::uint64_t last_use;
};

// What a dirty chunk counts for in the cache.
inline std::uint64_t charge_for(std::uint64_t chunk_nbytes) {
  return chunk_nbytes + 256;
}

struct DatasetState {
  struct RowMajor {
    using is_transparent = void;
    bool operator()(Coordinates a, Coordinates b) const {
      return std::ranges::lexicographical_compare(a, b);
    }
  };

  std::shared_ptr<DatasetHeader> header;
  SpareBits spare_bits{*header->type};
  std::uint64_t parsed_at = 0;  // The writer's edit count.
  bool has_grown = false;       // The header's shape is ahead of the file's.
  bool has_tried_filters = false;
  std::map<std::vector<Index>, DirtyChunk, RowMajor> dirty{};

  [[nodiscard]] bool is_idle() const { return dirty.empty() && !has_grown; }

  [[nodiscard]] const DirtyChunk* find_dirty(Coordinates chunk) const {
    const auto found = dirty.find(chunk);
    return found != dirty.end() ? &found->second : nullptr;
  }
};

}  // namespace slab
