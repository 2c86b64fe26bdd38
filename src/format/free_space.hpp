#pragma once

#include "format/container.hpp"

namespace slab {

// A free-space manager, of the file or of a fractal heap. Only writers need one.
class FreeSpaceManager {
 public:
  FreeSpaceManager(const Container& file, Address address);

  void for_each_run(RunVisitor visit) const;

  // The free runs, if it is the file's.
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
