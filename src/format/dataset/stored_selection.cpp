#include "format/dataset/stored_selection.hpp"

#include <array>
#include <optional>
#include <utility>

#include "base/arithmetic.hpp"

namespace slab {

StoredSelection::StoredSelection(Cursor& cursor) {
  const std::uint32_t kind = cursor.u32();
  const std::uint32_t version = cursor.u32();
  constexpr std::array<std::uint32_t, 4> kNewestVersions{1, 2, 3, 1};
  if (kind >= kNewestVersions.size() || version < 1 || version > kNewestVersions[kind]) {
    cursor.block().reject("there is no selection of kind {} and version {}", kind, version);
  }
  kind_ = static_cast<Kind>(kind);
  std::size_t width = 4;
  if (version == 1) {
    cursor.skip(8);  // Padding, and the length.
    if (kind_ == Kind::none || kind_ == Kind::all) return;
  } else {
    if (kind_ == Kind::blocks && (cursor.u8() & 1U) != 0) kind_ = Kind::regular;
    const bool has_length = kind_ != Kind::points && version == 2;
    if (has_length) cursor.skip(4);
    width = has_length ? 8 : cursor.u8();
  }
  rank_ = cursor.u32();
  if (rank_ < 1 || rank_ > kMaxRank || (width != 2 && width != 4 && width != 8)) {
    cursor.block().reject("a selection cannot have {} axes in {} bytes each", rank_, width);
  }

  const std::uint64_t items = kind_ == Kind::regular ? 4 : cursor.number(width);
  const std::uint64_t count = saturating_multiply(items, rank_ * (kind_ == Kind::blocks ? 2 : 1));
  while (numbers_.size() < count) {
    numbers_.push_back(kind_ == Kind::regular ? cursor.number_or_none(width)
                                              : cursor.number(width));
  }
}

StoredSelection::StoredSelection(Kind kind, std::size_t rank,
                                 std::span<const std::uint64_t> numbers)
    : kind_(kind), rank_(rank), numbers_(numbers.begin(), numbers.end()) {
  if (kind == Kind::none || kind == Kind::all) return;
  const std::size_t per_item = kind == Kind::blocks ? 2 * rank : rank;
  if (rank == 0 ||
      (kind == Kind::regular ? numbers.size() != 4 * rank : numbers.size() % per_item != 0)) {
    fail(Cause::bad_argument, "this kind of selection cannot have {} numbers for {} axes",
         numbers.size(), rank);
  }
}

std::optional<std::size_t> StoredSelection::unlimited_axis() const {
  for (std::size_t axis = 0; kind_ == Kind::regular && axis < rank_; ++axis) {
    const std::uint64_t count = numbers_[4 * axis + 2];
    const std::uint64_t block = numbers_[4 * axis + 3];
    if (count == Extent::kUnlimited || block == Extent::kUnlimited) return axis;
  }
  return std::nullopt;
}

std::vector<std::uint64_t> StoredSelection::bounds() const {
  const auto sum = [](std::uint64_t a, std::uint64_t b) {
    return try_add(a, b).value_or(Extent::kUnlimited);
  };
  std::vector<std::uint64_t> bounds(rank_);
  for (std::size_t i = 0; kind_ != Kind::regular && i < numbers_.size(); ++i) {
    bounds[i % rank_] = std::max(bounds[i % rank_], sum(numbers_[i], 1));
  }
  for (std::size_t axis = 0; kind_ == Kind::regular && axis < rank_; ++axis) {
    const std::uint64_t* const own = &numbers_[4 * axis];
    if (axis == unlimited_axis() || own[2] == 0) continue;
    bounds[axis] = sum(sum(own[0], saturating_multiply(own[2] - 1, own[1])), own[3]);
  }
  return bounds;
}

void StoredSelection::apply_to(Space& space) const {
  if (kind_ == Kind::none) return space.select_none();
  if (kind_ == Kind::all) return space.select_all();
  if (rank_ != space.shape().size()) {
    fail(Cause::corrupt, "the selection has rank {}, and the dataset {}", rank_,
         space.shape().size());
  }
  if (kind_ == Kind::regular) return apply_regular(space);
  if (kind_ == Kind::blocks) return apply_blocks(space);
  space.select_points(PointsOp::set, numbers_.size() / rank_, numbers_.data());
}

void StoredSelection::apply_regular(Space& space) const {
  std::array<std::array<std::uint64_t, kMaxRank>, 4> parts{};
  for (std::size_t i = 0; i < numbers_.size(); ++i) parts[i % 4][i / 4] = numbers_[i];
  auto& [start, stride, count, block] = parts;
  const Hyperslab hyperslab{start.data(), stride.data(), count.data(), block.data()};

  // What is unlimited ends with the extent, which may cut the last block short.
  std::optional<std::size_t> cut_axis;
  for (std::size_t axis = 0; axis < rank_; ++axis) {
    const std::uint64_t extent = space.shape()[axis];
    const std::uint64_t room = extent - std::min(extent, start[axis]);
    if (block[axis] == Extent::kUnlimited) block[axis] = room;
    if (count[axis] == Extent::kUnlimited && stride[axis] > 0) {
      count[axis] = room < block[axis] ? 0 : (room - block[axis]) / stride[axis] + 1;
      if (count[axis] < ceil_div(room, stride[axis])) cut_axis = axis;
    }
  }
  space.select_hyperslab(hyperslab);
  if (!cut_axis) return;
  start[*cut_axis] += std::exchange(count[*cut_axis], 1) * stride[*cut_axis];
  block[*cut_axis] = space.shape()[*cut_axis] - start[*cut_axis];
  space.combine_hyperslab(SetOp::either, hyperslab);
}

void StoredSelection::apply_blocks(Space& space) const {
  space.select_none();
  std::array<std::uint64_t, kMaxRank> count{};
  for (std::size_t at = 0; at < numbers_.size(); at += 2 * rank_) {
    const std::uint64_t* start = &numbers_[at];
    for (std::size_t axis = 0; axis < rank_; ++axis) {
      count[axis] = start[rank_ + axis] - start[axis] + 1;
    }
    space.combine_hyperslab(SetOp::either, {start, nullptr, count.data(), nullptr});
  }
}

}  // namespace slab
