#include "select/box_union.hpp"

#include <algorithm>

#include "select/region_algebra.hpp"

namespace slab {
namespace {

// Each points to a box's slice on the axis at hand, which those of the later axes follow.
using BoxTails = std::span<const Slice*>;

bool is_same_slice(const Slice& a, const Slice& b) {
  return a.start == b.start && a.count == b.count && a.stride == b.stride && a.block == b.block;
}

constexpr auto kStartOf = [](const Slice* slice) { return slice->start; };

// Visits the longest intervals that slices without gaps cover together. They come sorted.
template <class Visit>
void for_each_covered(BoxTails sorted, const Visit& visit) {
  Interval covered{sorted[0]->start, sorted[0]->start};
  for (const Slice* slice : sorted) {
    if (slice->start > covered.end) {
      visit(covered);
      covered.begin = slice->start;
    }
    covered.end = std::max(covered.end, slice->end());
  }
  visit(covered);
}

RegionPtr unite_on_last_axis(BoxTails sorted) {
  std::size_t count = 0;
  for_each_covered(sorted, [&](Interval) { ++count; });
  RegionBuilder builder(count);
  for_each_covered(sorted, [&](Interval covered) { builder.add(covered, Region::point()); });
  return std::move(builder).finish();
}

// A sweep looks at a box again wherever another starts or ends within it, which could take
// quadratic time.
bool is_quick_to_sweep(BoxTails boxes) {
  constexpr Index kMostLooksPerBox = 64;
  Index looks = 0;
  for (const Slice* slice : boxes) looks += std::min(slice->count, std::ssize(boxes));
  return looks <= kMostLooksPerBox * std::ssize(boxes);
}

class BoxUniter {
 public:
  explicit BoxUniter(std::size_t rank) : levels_(rank) {}

  // `rank` counts the axis at hand and the later ones. It reorders the boxes.
  RegionPtr unite(BoxTails boxes, std::size_t rank) {
    if (boxes.size() == 1) return single(boxes[0], rank);
    if (!std::ranges::is_sorted(boxes, {}, kStartOf)) std::ranges::sort(boxes, {}, kStartOf);
    const auto is_like_first = [&](const Slice* it) { return is_same_slice(*it, *boxes[0]); };
    if (std::ranges::all_of(boxes, is_like_first)) {
      return Region::extruded(*boxes[0], unite_later_axes(boxes, rank));
    }
    if (std::ranges::all_of(boxes, [](const Slice* it) { return it->stride == 1; })) {
      if (rank == 1) return unite_on_last_axis(boxes);
      if (is_quick_to_sweep(boxes)) return sweep(boxes, rank);
    }
    const RegionPtr first_half = unite(boxes.first(boxes.size() / 2), rank);
    return combine(first_half, SetOp::either, unite(boxes.subspan(boxes.size() / 2), rank));
  }

 private:
  struct Level {
    std::vector<const Slice*> open;
    std::vector<const Slice*> tails;
    const Slice* last_single = nullptr;
    RegionPtr last_single_region;
  };

  // Boxes often differ only on the early axes, and then share the region of the later ones.
  RegionPtr single(const Slice* box, std::size_t rank) {
    Level& level = levels_[rank - 1];
    if (level.last_single == nullptr ||
        !std::equal(box, box + rank, level.last_single, is_same_slice)) {
      level.last_single_region =
          Region::extruded(*box, rank > 1 ? single(box + 1, rank - 1) : Region::point());
      level.last_single = box;
    }
    return level.last_single_region;
  }

  RegionPtr unite_later_axes(BoxTails boxes, std::size_t rank) {
    if (rank == 1) return Region::point();
    std::vector<const Slice*>& tails = levels_[rank - 1].tails;
    tails.clear();
    for (const Slice* slice : boxes) tails.push_back(slice + 1);
    return unite(tails, rank - 1);
  }

  // The open boxes are kept in the next axis's order, which saves sorting them at every step.
  RegionPtr sweep(BoxTails sorted, std::size_t rank) {
    const auto next_start_of = [](const Slice* slice) { return slice[1].start; };
    std::vector<const Slice*>& open = levels_[rank - 1].open;
    RegionBuilder builder;
    for (Index x = 0; !sorted.empty() || !open.empty();) {
      if (open.empty()) x = sorted[0]->start;
      joining_.clear();
      for (; !sorted.empty() && sorted[0]->start == x; sorted = sorted.subspan(1)) {
        joining_.push_back(sorted[0]);
      }
      std::ranges::sort(joining_, {}, next_start_of);
      merged_.resize(open.size() + joining_.size());
      std::ranges::merge(open, joining_, merged_.begin(), {}, next_start_of, next_start_of);
      open.swap(merged_);
      Index end = sorted.empty() ? kMaxElements : sorted[0]->start;
      for (const Slice* slice : open) end = std::min(end, slice->end());
      builder.add({x, end}, unite_later_axes(open, rank));
      std::erase_if(open, [end](const Slice* slice) { return slice->end() == end; });
      x = end;
    }
    return std::move(builder).finish();
  }

  std::vector<Level> levels_;          // The last axis comes first.
  std::vector<const Slice*> joining_;  // These two hold nothing from one step to the next.
  std::vector<const Slice*> merged_;
};

}  // namespace

RegionPtr BoxUnion::region() const {
  if (count_ <= 1) return count_ == 1 ? Region::box(slices_) : nullptr;
  const std::size_t rank = slices_.size() / count_;
  std::vector<const Slice*> boxes(count_);
  for (std::size_t i = 0; i < count_; ++i) boxes[i] = &slices_[i * rank];
  return BoxUniter(rank).unite(boxes, rank);
}

}  // namespace slab
