#pragma once

#include <vector>

#include "format/object_header.hpp"

namespace slab {

// The values of both are those of the C API.
enum class AllocationTime : std::uint8_t { by_layout, early, late, incremental };
enum class FillTime : std::uint8_t { if_set, always, never };

struct FillValue {
  std::vector<Byte> bytes;  // One element. Empty if none was set.
  bool is_undefined = false;
  FillTime time = FillTime::if_set;
  AllocationTime allocation = AllocationTime::by_layout;

  // What an unwritten element reads as; empty for zeros. Where the fill time is "never", libhdf5
  // leaves the caller's buffer as it was. We write zeros, which is what h5py's users see.
  [[nodiscard]] Bytes for_reading() const {
    return time == FillTime::never ? Bytes() : Bytes(bytes);
  }
};

FillValue read_fill_value(const ObjectHeader& header, std::uint64_t element_nbytes);

}  // namespace slab
