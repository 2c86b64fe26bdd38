#include "query/validity_masks.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"
#include "file/access.hpp"
#include "query/row_space.hpp"
#include "read/host_read.hpp"

namespace slab {
namespace {

void read_mask_bytes(const Dataset& now, Interval places, Buffer& out) {
  read_dense(now, *mask_type(), space_of_rows(now.header().extent, places),
             {.threads = 1, .progress = {}}, out);
}

}  // namespace

TypePtr mask_type() {
  return make_number_type(NumberFormat::integer(NumberFormat::Kind::unsigned_integer, 1));
}

void require_bit_for_each_row(const Dataset& mask, Index row_count) {
  const Shape& shape = mask.header().extent.shape;
  const Index nbytes = ceil_div(row_count, 8);
  if (shape.size() == 1 && shape[0] == nbytes) return;
  fail(Cause::bad_argument,
       "{}: expected {} bytes of validity bits for the table's {} rows, found the shape {}",
       mask.name_in_messages(), nbytes, row_count, to_text(shape));
}

RowMask::RowMask(const Dataset& stored, Interval rows) : first_bit_(rows.begin % 8) {
  read_mask_bytes(*DatasetAccess(stored), {rows.begin / 8, ceil_div(rows.end, 8)}, bytes_);
}

MaskWord MaskCursor::word_at(Index row) {
  const Index end = std::min(ceil_div(row + kMaskWordBits, 8), now_->header().extent.shape[0]);
  MaskWord word = byte_at(row / 8) >> (row % 8);
  for (Index place = row / 8 + 1; place < end; ++place) {
    word |= MaskWord{byte_at(place)} << (place * 8 - row);
  }
  return word;
}

void MaskCursor::load_tile_at(Index place) {
  const GridAxis axis = grid_for_reading(now_->header())[0];
  Interval tile = axis.tile(axis.tile_at(place)).range;
  tile.end = std::min(tile.end, now_->header().extent.shape[0]);
  read_mask_bytes(*now_, tile, bytes_);
  held_ = tile;
}

}  // namespace slab
