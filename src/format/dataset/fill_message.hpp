// Format specification IV.A.2.f, "The Data Storage - Fill Value Message".
// Format specification IV.A.2.e, "Data Storage - Fill Value (Old) Message".
//
// The specification says that version 1 always stores a size. As libhdf5 does, we read one only if
// the value is defined, and take it as signed.
#pragma once

#include <vector>

#include "format/object_header.hpp"

namespace slab {

// The values of both are those of the C API.
enum class AllocationTime : std::uint8_t { by_layout, early, late, incremental };
enum class FillTime : std::uint8_t { if_set, always, never };

struct FillValue {
  std::vector<Byte> bytes;  // These are one element, or none if no value was set.
  bool is_undefined = false;
  FillTime time = FillTime::if_set;
  AllocationTime allocation = AllocationTime::by_layout;

  bool operator==(const FillValue&) const = default;

  // Returns what an unwritten element reads as, or no bytes for zeros. Where the fill time is
  // "never", libhdf5 leaves the caller's buffer as it was. We write zeros, which is what h5py's
  // users see.
  [[nodiscard]] Bytes for_reading() const {
    return time == FillTime::never ? Bytes() : Bytes(bytes);
  }
};

// Reads the new message if the header has one, and otherwise the old.
FillValue read_fill_value(const ObjectHeader& header, std::uint64_t element_nbytes);

}  // namespace slab
