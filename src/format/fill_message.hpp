#pragma once

#include <vector>

#include "format/object_header.hpp"

namespace slab {

struct FillValue {
  std::vector<Byte> bytes;  // One element. Empty if none was set.
  bool never_written = false;
  bool is_allocated_early = false;

  // What an unwritten element reads as; empty for zeros. Where the fill time is "never", libhdf5
  // leaves the caller's buffer as it was. We write zeros, which is what h5py's users see.
  [[nodiscard]] Bytes for_reading() const { return never_written ? Bytes() : Bytes(bytes); }
};

FillValue read_fill_value(const ObjectHeader& header, std::uint64_t element_nbytes);

}  // namespace slab
