#include "write/mapping_rules.hpp"

#include <algorithm>

#include "base/arithmetic.hpp"

namespace slab {
namespace {

using SelectionKind = StoredSelection::Kind;

void require_valid_source_name(std::string_view name) {
  if (name.empty()) fail(Cause::bad_argument, "the source's name is empty");
  for (std::size_t at = name.find('%'); at != std::string_view::npos; at = name.find('%', at + 2)) {
    if (!name.substr(at).starts_with("%b") && !name.substr(at).starts_with("%%")) {
      fail(Cause::bad_argument, "in the name {}, a percent sign must be written as %%",
           quote(name));
    }
  }
}

// This is the size of one side of a mapping.
struct MappedSize {
  bool is_unlimited = false;
  std::uint64_t across = 1;  // This counts the elements on the axes that are not unlimited.
  std::uint64_t block = 1;   // This is the length of a block on the axis that is.
};

MappedSize size_of_regular(std::span<const std::uint64_t> numbers) {
  constexpr const char* kWhat = "the size of the selection";
  MappedSize size;
  for (; !numbers.empty(); numbers = numbers.subspan(4)) {
    const std::uint64_t stride = numbers[1];
    const std::uint64_t count = numbers[2];
    const std::uint64_t block = numbers[3];
    if (stride == 0 || count == 0 || block == 0 || (count > 1 && stride < block)) {
      fail(Cause::bad_argument,
           "expected blocks that are not empty and do not overlap, found the stride {}, the count "
           "{} and the block {}",
           stride, count, block);
    }
    if (count != Extent::kUnlimited && block != Extent::kUnlimited) {
      size.across = checked_multiply(
          size.across, checked_multiply(count, block, Cause::limit, kWhat), Cause::limit, kWhat);
    } else if (std::exchange(size.is_unlimited, true)) {
      fail(Cause::bad_argument, "a selection can be unlimited on one axis only");
    } else {
      size.block = block;
    }
  }
  return size;
}

// Returns the smallest extent that holds a list of blocks.
Extent extent_around(const StoredSelection& blocks) {
  const std::size_t rank = blocks.rank();
  std::vector<std::uint64_t> ends(rank);
  for (std::span corners(blocks.numbers()); !corners.empty(); corners = corners.subspan(2 * rank)) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (corners[rank + axis] < corners[axis]) {
        fail(Cause::bad_argument, "a block ends before its start, {}",
             to_text(corners.first(rank)));
      }
      ends[axis] =
          std::max(ends[axis], checked_add(corners[rank + axis], 1, Cause::limit, "a block"));
    }
  }
  return Extent::fixed(ends);
}

// The selection is not one of everything, whose size depends on its dataset.
MappedSize size_of_part(const StoredSelection& selection) {
  if (selection.kind() == SelectionKind::regular) return size_of_regular(selection.numbers());
  if (selection.kind() == SelectionKind::points) {
    fail(Cause::bad_argument, "a mapping cannot select points, only blocks");
  }
  if (selection.numbers().empty()) fail(Cause::bad_argument, "the mapping selects nothing");
  Space space(extent_around(selection));
  selection.apply_to(space);
  return {.across = static_cast<std::uint64_t>(space.selected_count())};
}

MappedSize size_in_virtual(const StoredSelection& selection, const Extent& extent) {
  if (selection.kind() == SelectionKind::all) {
    return {.across = static_cast<std::uint64_t>(extent.size())};
  }
  const MappedSize size = size_of_part(selection);
  if (selection.rank() != extent.shape.size()) {
    fail(Cause::bad_argument, "the selection has rank {}, and the virtual dataset {}",
         selection.rank(), extent.shape.size());
  }
  Space within(extent);
  selection.apply_to(within);  // It fails if the selection reaches outside.
  return size;
}

}  // namespace

void require_valid_mapping(const VirtualMapping& mapping, const Extent& extent) {
  require_valid_source_name(mapping.source.file);
  require_valid_source_name(mapping.source.dataset);
  const MappedSize in_virtual = size_in_virtual(mapping.in_virtual, extent);
  std::optional<MappedSize> in_source;
  if (mapping.in_source.kind() != SelectionKind::all) in_source = size_of_part(mapping.in_source);

  const bool source_grows = in_source && in_source->is_unlimited;
  if (source_grows && !in_virtual.is_unlimited) {
    fail(Cause::bad_argument, "the selection is unlimited in the source alone");
  }
  const bool has_source_per_block = in_virtual.is_unlimited && !source_grows;
  if (has_source_per_block != mapping.source.is_numbered()) {
    fail(Cause::bad_argument,
         "a name must hold %b if the selection is unlimited in the virtual dataset alone, and "
         "only then");
  }
  if (has_source_per_block && in_virtual.block == Extent::kUnlimited) {
    fail(Cause::bad_argument, "a name with %b needs an unlimited count, and no unlimited block");
  }
  const std::uint64_t expected =
      saturating_multiply(in_virtual.across, has_source_per_block ? in_virtual.block : 1);
  if (in_source && in_source->across != expected) {
    fail(Cause::bad_argument, "it pairs {} elements of the source with {} of the virtual dataset",
         in_source->across, expected);
  }
}

}  // namespace slab
