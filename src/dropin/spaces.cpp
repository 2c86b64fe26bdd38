#include "dropin/spaces.hpp"

#include <algorithm>
#include <vector>

#include "base/arithmetic.hpp"
#include "select/placement.hpp"

namespace slab::hdf5 {
namespace {

// A space's offset has no getter, and only its bounds include it. So this moves the coordinates
// until their least on each axis is the lower bound, and returns whether they moved.
bool move_to_bounds(const Api& api, Hid space, std::size_t rank, std::span<Size> coordinates) {
  PerAxis low;
  PerAxis high;
  api.bounds.checked(space, low.data(), high.data());
  bool has_moved = false;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    auto least = static_cast<Index>(coordinates[axis]);
    for (std::size_t i = axis; i < coordinates.size(); i += rank) {
      least = std::min(least, static_cast<Index>(coordinates[i]));
    }
    for (std::size_t i = axis; i < coordinates.size(); i += rank) {
      coordinates[i] += low[axis] - least;
    }
    has_moved = has_moved || std::cmp_not_equal(low[axis], least);
  }
  return has_moved;
}

std::vector<Size> room_for(Index count, std::size_t numbers_each) {
  return std::vector<Size>(
      checked_multiply<std::size_t>(count, numbers_each, Cause::no_memory, "the selection's size"));
}

void select_points(const Api& api, Hid id, Index count, ImportedSpace& result) {
  const std::size_t rank = result.space.shape().size();
  std::vector<Size> coordinates = room_for(count, rank);
  api.points.checked(id, 0, count, coordinates.data());
  result.has_offset = move_to_bounds(api, id, rank, coordinates);
  result.space.select_points(PointsOp::set, count, coordinates.data());
}

void select_regular(const Api& api, Hid id, ImportedSpace& result) {
  const std::size_t rank = result.space.shape().size();
  PerAxis start;
  PerAxis stride;
  PerAxis count;
  PerAxis block;
  api.hyperslab.checked(id, start.data(), stride.data(), count.data(), block.data());
  result.has_offset = move_to_bounds(api, id, rank, std::span(start).first(rank));
  result.space.select_hyperslab({start.data(), stride.data(), count.data(), block.data()});
}

void select_blocks(const Api& api, Hid id, ImportedSpace& result) {
  const std::size_t rank = result.space.shape().size();
  const Index count = api.block_count.checked(id);
  std::vector<Size> corners = room_for(count, 2 * rank);  // A block has a first and a last one.
  api.blocks.checked(id, 0, count, corners.data());
  result.has_offset = move_to_bounds(api, id, rank, corners);
  result.space.select_none();
  for (std::size_t at = 0; at < corners.size(); at += 2 * rank) {
    PerAxis lengths;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      lengths[axis] = corners[at + rank + axis] - corners[at + axis] + 1;
    }
    result.space.combine_hyperslab(SetOp::either, {&corners[at], nullptr, lengths.data(), nullptr});
  }
}

}  // namespace

Extent extent_of(const Api& api, Hid space) {
  PerAxis extents;
  const int rank = api.shape.checked(space, extents.data(), nullptr);
  return Extent::fixed(std::span(extents).first(rank));
}

bool selects_points(const Api& api, Hid space) {
  return space != kWholeSpace && api.selection_type(space) == SelectionType::points;
}

Bounds::Bounds(const Api& api, Hid space, Coordinates shape) {
  std::fill_n(low.begin(), shape.size(), 0);
  std::ranges::transform(shape, high.begin(), [](Index extent) { return extent - 1; });
  if (space != kWholeSpace && !shape.empty()) api.bounds.checked(space, low.data(), high.data());
}

ImportedSpace import_space(const Api& api, Hid space) {
  ImportedSpace result{Space(extent_of(api, space))};
  const Index count = api.selected_count.checked(space);
  const SelectionType type = api.selection_type.checked(space);
  if (count == 0) {
    result.space.select_none();
  } else if (type == SelectionType::points) {
    select_points(api, space, count, result);
  } else if (type == SelectionType::hyperslabs) {
    (api.is_regular.checked(space) != 0 ? select_regular : select_blocks)(api, space, result);
  }
  if (result.space.selected_count() != count) {
    fail(Cause::bad_argument, "libhdf5 counts {} selected elements, and lists {}", count,
         result.space.selected_count());
  }
  return result;
}

// libhdf5 applies an offset wrongly to some selections, and where points in memory repeat an
// element, the order of its chunks decides which value stays.
std::optional<CallSpaces> CallSpaces::import_from(const Api& api, const Call& call,
                                                  const Extent& dataset) {
  ImportedSpace in_file = call.file_space == kWholeSpace ? ImportedSpace{Space(dataset)}
                                                         : import_space(api, call.file_space);
  if (in_file.has_offset || in_file.space.shape() != dataset.shape) return std::nullopt;
  CallSpaces spaces(std::move(in_file.space));
  spaces.is_same_in_memory_ = call.memory_space == kWholeSpace;
  if (spaces.is_same_in_memory_ || api.means_dense(call.memory_space)) return spaces;
  if (selects_points(api, call.memory_space)) return std::nullopt;
  ImportedSpace in_memory = import_space(api, call.memory_space);
  if (in_memory.has_offset) return std::nullopt;
  spaces.in_memory_ = std::move(in_memory.space);
  return spaces;
}

Index reach_of(const Api& api, const ReadCall& call) {
  const bool is_dense = api.means_dense(call.memory_space);
  const Hid id = is_dense || call.memory_space == kWholeSpace ? call.file_space : call.memory_space;
  const Space space =
      id != kWholeSpace
          ? import_space(api, id).space
          : import_space(api, OwnedId(api, api.dataset_space.checked(call.dataset))).space;
  if (is_dense || space.selected_count() == 0) return space.selected_count();
  return Placement(space.selection(), space.shape()).end();
}

}  // namespace slab::hdf5
