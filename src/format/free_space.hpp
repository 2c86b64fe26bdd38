// Format specification III.H, "Free-space Index".
#pragma once

#include "format/container.hpp"

namespace slab {

// A free-space manager lists the unused space of the file or of a fractal heap. No read of data
// needs one.
class FreeSpaceManager {
 public:
  FreeSpaceManager(const Container& file, Address address);

  // Visits each run of the file's bytes that the manager itself occupies.
  void for_each_run(RunVisitor visit) const;

  // Visits the free space that it lists. It must be a manager of the file, and not of a heap.
  void for_each_section(RunVisitor visit) const;

 private:
  Block header_;
  Block sections_;
  std::uint64_t section_count_;
  std::uint64_t allocated_nbytes_;
  std::size_t offset_nbytes_;
  std::size_t size_nbytes_;
};

}  // namespace slab
