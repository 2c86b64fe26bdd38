// One axis of a reduction: what is selected along it, where that is cut, and which outputs it
// feeds.
//
// A place is a coordinate's number in the selection. The reduction goes through them by position,
// which is the same unless an index list had to be sorted, so that each chunk is decoded once.
#pragma once

#include <vector>

#include "select/selection.hpp"

namespace slab {

// Tells where a read of this axis is best cut: at every multiple of `extent` past a restart.
struct AxisTiles {
  Index extent = 1;
  std::vector<Index> restarts{};  // They ascend, and 0 goes without saying.

  [[nodiscard]] Interval around(Index coordinate) const;
};

class CutAxis {
 public:
  // Borrows the selection. There are from 1 to as many outputs as it has coordinates. If they are
  // fewer, each takes a run of places, and the runs differ in length by at most one.
  CutAxis(const AxisSelection& selection, AxisTiles tiles, Index output_count);

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Index output_count() const { return output_count_; }
  [[nodiscard]] bool is_reduced() const { return output_count_ == 1; }
  [[nodiscard]] bool is_kept() const { return output_count_ == size_ && !is_reduced(); }
  [[nodiscard]] bool is_binned() const { return !is_kept() && !is_reduced(); }

  // Outputs too are counted by position.
  [[nodiscard]] Index output_at(Index position) const;
  [[nodiscard]] Index first_position_of(Index output) const;

  [[nodiscard]] bool is_reordered() const { return !places_.empty(); }
  [[nodiscard]] Index place_at(Index position) const {
    return places_.empty() ? position : places_[position];
  }
  [[nodiscard]] Index least_place(Interval positions) const;

  // These two are estimates: of the tiles that it touches, and of the positions in one.
  [[nodiscard]] Index tile_count() const { return ceil_div(size_, per_tile_); }
  [[nodiscard]] Index positions_per_tile() const { return per_tile_; }

  // Cuts the axis into stretches of about so many tiles. The places ascend within each. It must be
  // called once, before the members below.
  void cut(Index tiles_per_stretch);

  [[nodiscard]] Index stretch_count() const { return stretch_count_; }

  // Returns the position at which a stretch begins, or the last one ends.
  [[nodiscard]] Index start_of(Index stretch) const;

  // Returns stretches among which are all that select any of these coordinates.
  [[nodiscard]] Interval stretches_within(Interval coordinates) const;

  [[nodiscard]] Index coordinate_at(Index position) const;
  [[nodiscard]] AxisSelection part(Interval positions) const;

 private:
  void sort_list();
  void cut_list(Index tiles_per_stretch);
  [[nodiscard]] Index first_position_in_tile(Index position) const;
  [[nodiscard]] Index stretch_at(Index position) const;

  const Slice* slice_;  // One of these two is null.
  const IndexList* list_;
  AxisTiles tiles_;
  Index size_;
  Index output_count_;
  Index per_tile_ = 1;
  Index stretch_count_ = 1;
  Index stretch_length_ = 1;  // A slice is cut near each multiple of this.

  // Only a list has these.
  std::vector<Index> places_;  // It is empty if they are the positions.
  std::vector<Index> starts_;
  std::vector<Interval>
      reaches_;  // Each has a stretch's coordinates. It is empty unless they ascend.
};

}  // namespace slab
