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

  // Fails as "corrupt" unless the sections of a heap's manager can be read, and fit their list.
  void verify_sections_of_heap() const;

 private:
  // `visit` gets each section's offset and size, and a cursor at its class. It reads the rest.
  // The result is the position at which they end.
  using SectionVisitor = FunctionRef<void(std::uint64_t offset, std::uint64_t nbytes, Cursor&)>;
  [[nodiscard]] std::size_t read_sections(SectionVisitor visit) const;

  Block header_;
  Block sections_;
  std::uint64_t section_count_;
  std::uint64_t allocated_nbytes_;
  std::size_t offset_nbytes_;
  std::size_t size_nbytes_;
};

}  // namespace slab
