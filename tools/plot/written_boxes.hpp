// Finds the parts of a slice that lie in written chunks.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "tools/common/query.hpp"

namespace h5slab::tools {

// Positions along one axis of a slice.
struct Run {
  [[nodiscard]] std::uint64_t size() const { return end - begin; }
  auto operator<=>(const Run&) const = default;

  std::uint64_t begin = 0;
  std::uint64_t end = 1;
};

// A box is a run of rows and a run of columns. A line has one row.
using Box = std::array<Run, 2>;

// `shown` has the query's one or two long axes. The boxes do not overlap. Returns none if it is as
// cheap to read the whole slice.
std::optional<std::vector<Box>> written_boxes(const Query& query,
                                              const std::vector<std::size_t>& shown);

}  // namespace h5slab::tools
