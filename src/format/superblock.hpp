// Format specification II.A, "Format Signature and Superblock".
#pragma once

#include <cstdint>

#include "format/block.hpp"
#include "io/byte_source.hpp"

namespace slab {

// These are the format's "K" values: a node of a version 1 B-tree has room for twice as many
// entries.
struct NodeSizes {
  std::uint16_t group_leaf = 4;
  std::uint16_t group = 16;
  std::uint16_t chunks = 32;
};

struct Superblock {
  int version = 0;
  Widths widths;
  // This is where it lies in the file, and so the size of the user block.
  std::uint64_t offset = 0;
  std::uint64_t file_nbytes = 0;  // The file had this size when it was last flushed.
  Address root = kNoAddress;
  Address extension = kNoAddress;
  // Only version 3 records these two. `open_for_writing` is false if the writer uses SWMR.
  bool open_for_writing = false;
  bool has_swmr_writer = false;
  std::uint64_t nbytes = 0;
  NodeSizes node_sizes{};  // From version 2 on, the extension holds them.
};

// Looks for the superblock at offsets 0, 512, 1024, 2048 and so on. Fails as "not HDF5" if there is
// none.
Superblock read_superblock(const ByteSource& source);

}  // namespace slab
