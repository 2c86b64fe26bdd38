#include "format/dataset/dataspace_message.hpp"

namespace slab {

Extent parse_dataspace(const Block& message) {
  constexpr int kNullClass = 2;
  Cursor cursor(message);
  const int version = cursor.expect_version(1, 2);
  const std::size_t rank = cursor.u8();
  const bool has_max_shape = (cursor.u8() & 1U) != 0;
  const int space_class = cursor.u8();
  if (version == 1) cursor.skip(4);
  if (rank > kMaxRank) message.reject("expected a rank of at most {}, found {}", kMaxRank, rank);
  if (version == 2 && (space_class > kNullClass || (rank > 0 && space_class != 1))) {
    message.reject("a space of class {} cannot have rank {}", space_class, rank);
  }

  FixedVector<std::uint64_t, kMaxRank> extents;
  for (std::size_t axis = 0; axis < rank; ++axis) extents.push_back(cursor.length());
  Extent extent = Extent::fixed(extents);
  extent.is_null = version == 2 && space_class == kNullClass;
  for (std::size_t axis = 0; axis < rank && has_max_shape; ++axis) {
    extent.max_shape[axis] = cursor.number_or_none(message.widths.length);
    if (extent.max_shape[axis] < extents[axis]) {
      message.reject("axis {} has the extent {}, above its maximum {}", axis, extents[axis],
                     extent.max_shape[axis]);
    }
  }
  return extent;
}

}  // namespace slab
