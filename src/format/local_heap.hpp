// Format specification III.D, "Local Heaps".
//
// The specification marks an empty list of free blocks with the undefined address. libhdf5 uses 1.
#pragma once

#include <string>

#include "format/container.hpp"

namespace slab {

// A local heap holds the names in an old-style group, or those of a dataset's external files. It is
// read a page at a time, so a look-up in a large group stays cheap. The object borrows its file,
// and only one thread may use it at a time.
class LocalHeap {
 public:
  LocalHeap(const Container& file, Address address);

  std::string text_at(std::uint64_t offset);

  // Visits each run of the file's bytes that the heap occupies. Also verifies the list of free
  // blocks, which libhdf5 insists on, though we do not need it.
  void for_each_run(RunVisitor visit) const;

 private:
  const Container& file_;
  Block header_;
  Address data_;
  std::uint64_t data_nbytes_;
  std::uint64_t first_free_;
  Block page_;
};

}  // namespace slab
