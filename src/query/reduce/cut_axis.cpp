#include "query/reduce/cut_axis.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace slab {
namespace {

__extension__ using TwiceAsWide = unsigned __int128;

}  // namespace

Interval AxisTiles::around(Index coordinate) const {
  const auto next = std::ranges::upper_bound(restarts, coordinate);
  const Index origin = next == restarts.begin() ? 0 : next[-1];
  const Index begin = origin + quotient(coordinate - origin, extent) * extent;
  return {begin, next == restarts.end() ? begin + extent : std::min(begin + extent, *next)};
}

CutAxis::CutAxis(const AxisSelection& selection, AxisTiles tiles, Index output_count)
    : slice_(std::get_if<Slice>(&selection)),
      list_(std::get_if<IndexList>(&selection)),
      tiles_(std::move(tiles)),
      size_(size_of(selection)),
      output_count_(output_count) {
  if (slice_ == nullptr) {
    sort_list();
    return;
  }
  const Index in_blocks =
      saturating_multiply(ceil_div(tiles_.extent, slice_->stride), slice_->block);
  per_tile_ = std::min({size_, tiles_.extent, in_blocks});
}

// The runs of a binned axis are runs of places, so its list must keep its order.
void CutAxis::sort_list() {
  if (!is_binned() && !std::ranges::is_sorted(*list_)) {
    places_.resize(size_);
    std::iota(places_.begin(), places_.end(), Index{0});
    std::ranges::sort(places_, {},
                      [this](Index place) { return std::pair((*list_)[place], place); });
  }
  Index visits = 0;
  Interval tile{0, 0};
  for (Index position = 0; position < size_; ++position) {
    const Index coordinate = coordinate_at(position);
    if (coordinate >= tile.begin && coordinate < tile.end) continue;
    tile = tiles_.around(coordinate);
    ++visits;
  }
  per_tile_ = std::min(ceil_div(size_, visits), tiles_.extent);
}

Index CutAxis::output_at(Index position) const {
  if (!is_binned()) return is_kept() ? position : 0;
  return static_cast<Index>((static_cast<TwiceAsWide>(position + 1) * output_count_ - 1) / size_);
}

Index CutAxis::first_position_of(Index output) const {
  return static_cast<Index>(static_cast<TwiceAsWide>(output) * size_ / output_count_);
}

Index CutAxis::least_place(Interval positions) const {
  if (places_.empty()) return positions.begin;
  return std::ranges::min(std::span(places_).subspan(positions.begin, positions.size()));
}

void CutAxis::cut(Index tiles_per_stretch) {
  if (slice_ == nullptr) return cut_list(tiles_per_stretch);
  stretch_length_ = std::min(saturating_multiply(tiles_per_stretch, per_tile_), size_);
  stretch_count_ = ceil_div(size_, stretch_length_);
  // Each cut moves back to the start of its tile, which can leave a tile too many for the last.
  const Index last = start_of(stretch_count_ - 1);
  if (size_ - last > stretch_length_ && first_position_in_tile(size_ - 1) > last) ++stretch_count_;
}

// Only repeats can make a stretch so long that it must end within a tile.
void CutAxis::cut_list(Index tiles_per_stretch) {
  const Index usual = saturating_multiply(tiles_per_stretch, per_tile_);
  Index tile_count = 0;
  Interval tile{0, 0};
  bool ascends = true;
  for (Index position = 0; position < size_; ++position) {
    const Index coordinate = coordinate_at(position);
    const bool enters_tile = coordinate < tile.begin || coordinate >= tile.end;
    ascends = ascends && coordinate >= tile.begin;
    if (enters_tile) tile = tiles_.around(coordinate);
    const Index length = starts_.empty() ? 0 : position - starts_.back();
    if (starts_.empty() || length - tiles_.extent >= usual ||
        (enters_tile && (tile_count == tiles_per_stretch || length >= usual))) {
      starts_.push_back(position);
      reaches_.push_back(tile);
      tile_count = 1;
    } else if (enters_tile) {
      reaches_.back().end = tile.end;
      ++tile_count;
    }
  }
  if (!ascends) reaches_.clear();
  stretch_count_ = std::ssize(starts_);
  for (Index i = 0; i < stretch_count_ && !places_.empty(); ++i) {
    std::sort(places_.begin() + start_of(i), places_.begin() + start_of(i + 1));
  }
}

Index CutAxis::first_position_in_tile(Index position) const {
  const Interval tile = tiles_.around(coordinate_at(position));
  return slice_->reversed ? size_ - slice_->count_below(tile.end) : slice_->count_below(tile.begin);
}

Index CutAxis::start_of(Index stretch) const {
  if (stretch == stretch_count_) return size_;
  if (slice_ == nullptr) return starts_[stretch];
  return stretch == 0 ? 0 : first_position_in_tile(std::min(stretch * stretch_length_, size_ - 1));
}

Index CutAxis::stretch_at(Index position) const {
  const Index guess = position / stretch_length_;
  return start_of(guess + 1) <= position ? guess + 1 : guess;
}

Interval CutAxis::stretches_within(Interval coordinates) const {
  if (slice_ == nullptr) {
    if (reaches_.empty()) return {0, stretch_count_};
    const auto first = std::ranges::upper_bound(reaches_, coordinates.begin, {}, &Interval::end);
    const auto end = std::ranges::lower_bound(reaches_, coordinates.end, {}, &Interval::begin);
    return {first - reaches_.begin(), end - reaches_.begin()};
  }
  Interval positions{slice_->count_below(coordinates.begin), slice_->count_below(coordinates.end)};
  if (positions.size() == 0) return {0, 0};
  if (slice_->reversed) positions = {size_ - positions.end, size_ - positions.begin};
  return {stretch_at(positions.begin), stretch_at(positions.end - 1) + 1};
}

Index CutAxis::coordinate_at(Index position) const {
  if (slice_ == nullptr) return (*list_)[place_at(position)];
  return slice_->coordinate(slice_->reversed ? size_ - 1 - position : position);
}

AxisSelection CutAxis::part(Interval positions) const {
  if (slice_ != nullptr) {
    const Index first = slice_->reversed ? size_ - positions.end : positions.begin;
    Slice part = slice_->part(first, positions.size());
    part.reversed = slice_->reversed && positions.size() > 1;
    if (part.size() == positions.size()) return part;  // Otherwise a block is cut.
  }
  IndexList part(positions.size());
  for (Index i = 0; i < positions.size(); ++i) part[i] = coordinate_at(positions.begin + i);
  return part;
}

}  // namespace slab
