#pragma once

#include <string>

#include "format/container.hpp"

namespace slab {

// The names in an old-style group, or of a dataset's external files. It is read a page at a time,
// so a look-up in a large group stays cheap.
class LocalHeap {
 public:
  LocalHeap(const Container& file, Address address);

  std::string text_at(std::uint64_t offset);

  // It also verifies the list of free blocks, which libhdf5 insists on, and we do not need.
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
