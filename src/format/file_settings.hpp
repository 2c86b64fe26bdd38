// Format specification II.C, "Superblock Extension".
// Format specification IV.A.2.t, "The B-tree 'K' Values Message".
#pragma once

#include <vector>

#include "format/container.hpp"

namespace slab {

// FileSettings holds what the superblock and its extension say about allocating space. No read of
// data needs it.
struct FileSettings {
  explicit FileSettings(const Container& file);

  NodeSizes node_sizes;
  int strategy = 0;  // The values are those of h5slab_strategy.
  bool keeps_free_space = false;
  std::uint64_t least_free_nbytes = 1;
  std::uint64_t page_nbytes = 4096;
  std::vector<Address> free_space_managers;

 private:
  void parse_file_space(const Block& message);
};

}  // namespace slab
