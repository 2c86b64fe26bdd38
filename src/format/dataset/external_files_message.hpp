// Format specification IV.A.2.h, "The Data Storage - External Data Files Message".
//
// The specification calls the names URLs. As in libhdf5, they are plain paths.
#pragma once

#include <string>
#include <vector>

#include "format/container.hpp"

namespace slab {

// A segment is the stretch of another file that holds the next bytes of a contiguous dataset.
struct ExternalSegment {
  std::string name;
  std::uint64_t offset;
  std::uint64_t nbytes;  // This is 2^64 - 1 if the segment takes all the rest.
};

std::vector<ExternalSegment> parse_external_files(const Container& file, const Block& message);

}  // namespace slab
