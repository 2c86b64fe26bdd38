#include "format/dataset/layout_message.hpp"

#include <algorithm>

namespace slab {
namespace {

LayoutClass read_class(Cursor& cursor, int version) {
  const int number = cursor.u8();
  const int last = version < 4 ? 2 : 3;
  if (number > last) cursor.block().reject("expected a class of 0 to {}, found {}", last, number);
  return static_cast<LayoutClass>(number + 1);
}

// The file lists the element's size as one more axis.
void read_chunk_shape(Cursor& cursor, std::size_t axes, std::size_t width, Layout& layout) {
  if (axes < 2 || axes > kMaxRank + 1 || width < 1 || width > 8) {
    cursor.block().reject("a chunk cannot have {} extents of {} bytes each", axes, width);
  }
  FixedVector<std::uint64_t, kMaxRank> extents;
  while (extents.size() + 1 < axes) extents.push_back(cursor.number(width));
  layout.element_nbytes = cursor.number(width);
  if (std::ranges::count(extents, 0U) > 0) {
    cursor.block().reject("the chunk shape {} is empty", to_text(extents));
  }
  layout.chunk_shape = checked_shape(extents);
}

void read_compact_data(Cursor& cursor, std::uint64_t nbytes, Layout& layout) {
  layout.nbytes = nbytes;
  layout.compact_data = cursor.sub_block(nbytes, "compact data");
}

void read_versions_1_and_2(Cursor& cursor, Layout& layout) {
  const std::size_t axes = cursor.u8();
  layout.layout_class = read_class(cursor, 2);
  cursor.skip(5);
  if (layout.layout_class != LayoutClass::compact) layout.address = cursor.address();
  if (layout.layout_class == LayoutClass::chunked) {
    layout.index = IndexKind::btree_v1;
    return read_chunk_shape(cursor, axes, 4, layout);
  }
  cursor.skip(4 * axes);  // The dataspace's extents, cut to 32 bits.
  if (layout.layout_class == LayoutClass::compact) read_compact_data(cursor, cursor.u32(), layout);
}

void read_chunked_version_3(Cursor& cursor, Layout& layout) {
  const std::size_t axes = cursor.u8();
  layout.index = IndexKind::btree_v1;
  layout.address = cursor.address();
  read_chunk_shape(cursor, axes, 4, layout);
}

// Version 5 differs only in the width of chunk sizes in the index, whose own header gives it.
void read_chunked_versions_4_and_5(Cursor& cursor, Layout& layout) {
  const unsigned flags = cursor.u8();
  const std::size_t axes = cursor.u8();
  read_chunk_shape(cursor, axes, cursor.u8(), layout);
  layout.edge_chunks_unfiltered = (flags & 1U) != 0;
  const int index = cursor.u8();
  if (index < 1 || index > 5) cursor.block().reject("expected an index of 1 to 5, found {}", index);
  layout.index = static_cast<IndexKind>(index + 1);
  ChunkLocation single;
  const bool is_filtered_single = layout.index == IndexKind::single_chunk && (flags & 2U) != 0;
  if (is_filtered_single) {
    single.nbytes = cursor.length();
    single.skipped_filters = cursor.u32();
  }
  // The other indexes repeat their parameters in their headers.
  if (layout.index == IndexKind::fixed_array) cursor.skip(1);
  if (layout.index == IndexKind::extensible_array) cursor.skip(5);
  if (layout.index == IndexKind::btree_v2) cursor.skip(6);
  layout.address = single.address = cursor.address();
  if (is_filtered_single) layout.filtered_single_chunk = single;
}

}  // namespace

Layout parse_layout(const Block& message) {
  Layout layout;
  Cursor cursor(message);
  const int version = cursor.expect_version(1, 5);
  if (version < 3) {
    read_versions_1_and_2(cursor, layout);
    return layout;
  }
  layout.layout_class = read_class(cursor, version);
  if (layout.layout_class == LayoutClass::compact) {
    read_compact_data(cursor, cursor.u16(), layout);
  } else if (layout.layout_class == LayoutClass::contiguous) {
    layout.address = cursor.address();
    layout.nbytes = cursor.length();
  } else if (layout.layout_class == LayoutClass::chunked) {
    (version == 3 ? read_chunked_version_3 : read_chunked_versions_4_and_5)(cursor, layout);
  } else {
    layout.mappings = GlobalHeapId::read(cursor);
  }
  return layout;
}

}  // namespace slab
