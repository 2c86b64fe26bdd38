#pragma once

#include <span>
#include <vector>

#include "select/region.hpp"

namespace slab {

// A BoxUnion collects regular hyperslabs, and builds the region of them all in one go. That is
// mostly a sort, where combining them in pairs would copy each span many times.
class BoxUnion {
 public:
  [[nodiscard]] std::size_t size() const { return count_; }

  // Takes one forward slice for each axis. All boxes have the same rank, which is at least 1.
  void add(std::span<const Slice> box) {
    slices_.insert(slices_.end(), box.begin(), box.end());
    ++count_;
  }

  // Returns null if there is no box.
  [[nodiscard]] RegionPtr region() const;

 private:
  std::vector<Slice> slices_;
  std::size_t count_ = 0;
};

}  // namespace slab
