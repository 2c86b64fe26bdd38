#pragma once

#include <string>
#include <vector>

#include "format/container.hpp"

namespace slab {

// A stretch of another file that holds the next bytes of a contiguous dataset.
struct ExternalSegment {
  std::string name;
  std::uint64_t offset;
  std::uint64_t nbytes;  // 2^64 - 1 for all the rest.
};

std::vector<ExternalSegment> parse_external_files(const Container& file, const Block& message);

}  // namespace slab
