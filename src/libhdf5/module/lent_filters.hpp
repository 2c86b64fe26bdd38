#pragma once

#include "codec/codec.hpp"

namespace slab {

// Whether libhdf5 has the filter. Where it has not loaded one that we can encode, it gets our
// codec: it needs one to shrink a dataset, and to filter variable-length data.
bool provide_filter(std::uint16_t id);

// While one lives, a dataset can be created with filters exactly as another has them. Each one that
// libhdf5 has not loaded gets a stand-in, which cannot run, and leaves the parameters alone. The
// dataset must be closed first.
class FilterStandIns {
 public:
  explicit FilterStandIns(std::span<const Filter> filters);
  FilterStandIns(const FilterStandIns&) = delete;
  FilterStandIns& operator=(const FilterStandIns&) = delete;
  ~FilterStandIns();

  [[nodiscard]] bool empty() const { return ids_.empty(); }

 private:
  std::vector<std::uint16_t> ids_;
};

}  // namespace slab
