// A merged table has a validity mask for each column that some input lacked, with a clear bit for
// each row that has no value. The bits of the column C of the table at PATH are in the dataset
// PATH_validity/C, with the first row in the lowest bit.
#pragma once

#include <map>
#include <string>

#include "file/dataset.hpp"
#include "query/vector_scan.hpp"

namespace slab {

inline constexpr const char* kMasksSuffix = "_validity";

// Returns the type of a mask's elements, which is uint8.
TypePtr mask_type();

// Fails unless the mask, as it is now, is as long as these rows need.
void require_bit_for_each_row(const Dataset& mask, Index row_count);

// It maps the name of each column that has a mask to the mask's dataset.
using MaskDatasets = std::map<std::string, Dataset>;

// Holds the bits of a range of rows, which is_valid() counts from the range's start. In one that is
// made without a dataset, every row is valid.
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

// Reads the bits of any rows on demand, for one thread. It holds one tile, so the rows should
// ascend.
class MaskCursor {
 public:
  // Borrows the mask. The caller must hold a DatasetAccess for it, which `now` comes from.
  explicit MaskCursor(const Dataset& now) : now_(&now) {}

  [[nodiscard]] bool is_valid(Index row) { return (byte_at(row / 8) >> (row % 8) & 1U) != 0; }

  // Returns the bits of 64 rows, with `row` in the lowest. The bits after the table's last row are
  // unspecified.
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
