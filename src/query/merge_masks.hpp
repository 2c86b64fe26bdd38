// The validity bits of a merged table. Those of the column C of the table at PATH are in the
// dataset PATH_validity/C, with the first row in the lowest bit.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "query/table.hpp"

namespace slab {

inline constexpr const char* kMasksSuffix = "_validity";

TypePtr mask_type();

// By the names of the columns that have them.
using StoredMasks = std::map<std::string, Dataset>;

// For each table, however it was reached. Fails if a mask does not have a bit for each row.
std::vector<StoredMasks> find_masks(Tables tables);

// The bits of some rows. With none, all are valid.
class RowMask {
 public:
  RowMask() = default;
  RowMask(const Dataset& stored, Interval rows);

  [[nodiscard]] bool is_valid(Index row) const {
    const Index bit = first_bit_ + row;
    return bytes_.size() == 0 || (bytes_.data()[bit / 8] >> (bit % 8) & 1U) != 0;
  }

 private:
  Buffer bytes_;
  Index first_bit_ = 0;
};

}  // namespace slab
