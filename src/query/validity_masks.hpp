// The validity bits of a merged table. Those of the column C of the table at PATH are in the
// dataset PATH_validity/C, with the first row in the lowest bit.
#pragma once

#include <map>
#include <string>

#include "file/dataset.hpp"
#include "query/vector_scan.hpp"

namespace slab {

inline constexpr const char* kMasksSuffix = "_validity";

TypePtr mask_type();

// By the names of the columns that have them.
using MaskDatasets = std::map<std::string, Dataset>;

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

// The bits of any rows, for one thread. It holds one tile, so the rows should ascend.
class MaskCursor {
 public:
  // Borrows `now`, whose file's turn the caller holds.
  explicit MaskCursor(const Dataset& now) : now_(&now) {}

  [[nodiscard]] bool is_valid(Index row) { return (byte_at(row / 8) >> (row % 8) & 1U) != 0; }

  // With `row` in the lowest bit. The bits after the table's last row are unspecified.
  [[nodiscard]] MaskWord word_at(Index row);

 private:
  Byte byte_at(Index place) {
    if (place < held_.begin || place >= held_.end) load_tile_at(place);
    return bytes_.data()[place - held_.begin];
  }
  void load_tile_at(Index place);

  const Dataset* now_;
  Interval held_{0, 0};
  Buffer bytes_;
};

}  // namespace slab
