#pragma once

#include <cstdint>

#include "format/block.hpp"
#include "io/byte_source.hpp"

namespace slab {

// Half of what a node of a version 1 B-tree has room for.
struct NodeSizes {
  std::uint16_t group_leaf = 4;
  std::uint16_t group = 16;
  std::uint16_t chunks = 32;
};

struct Superblock {
  int version = 0;
  Widths widths;
  std::uint64_t offset = 0;       // In the file: the size of the user block.
  std::uint64_t file_nbytes = 0;  // How long the file was when it was last flushed.
  Address root = kNoAddress;
  Address extension = kNoAddress;
  bool open_for_writing = false;  // Other than by SWMR. Both are known from version 3 on.
  bool has_swmr_writer = false;
  std::uint64_t nbytes = 0;
  NodeSizes node_sizes{};  // From version 2 on, the extension holds them.
};

// Looks at offsets 0, 512, 1024, 2048 and so on.
Superblock read_superblock(const ByteSource& source);

}  // namespace slab
