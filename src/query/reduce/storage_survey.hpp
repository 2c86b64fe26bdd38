#pragma once

#include "file/dataset.hpp"
#include "query/reduce/cut_axis.hpp"
#include "select/space.hpp"

namespace slab {

// Tells how the selected elements are stored, as far as a reduction's cuts and threads depend on
// it. For a virtual dataset it goes by the sources.
struct StorageSurvey {
  // The space selects at least one element. It opens sources on at most `threads` threads.
  StorageSurvey(const Dataset& dataset, const Space& space, int threads);

  std::vector<AxisTiles> tiles;
  std::uint64_t tile_nbytes = 1;
  bool is_filtered = false;
  bool cuts_through_chunks = false;  // The tiles are then large, and each holds many chunks.
  bool is_remote = false;
  bool needs_libhdf5 = false;
};

}  // namespace slab
