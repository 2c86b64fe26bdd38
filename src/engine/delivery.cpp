#include "engine/delivery.hpp"

#include <algorithm>

namespace slab {
namespace {

// Unpacked elements stay in the first-level cache on their way to the sink.
constexpr Index kUnpackedNbytes = 16 * kKiB;

// For each axis, a coordinate that nothing selected lies below.
Shape least_of(const Space& space) {
  Shape least(space.shape().size(), 0);
  const auto* product = std::get_if<Product>(&space.selection());
  for (std::size_t axis = 0; product != nullptr && axis < least.size(); ++axis) {
    if (const auto* slice = std::get_if<Slice>(&product->axes[axis])) least[axis] = slice->start;
  }
  return least;
}

}  // namespace

Delivery::Delivery(const Transfer& transfer, Sink& sink)
    : transfer_(transfer), header_(transfer.dataset().header()), sink_(sink) {
  sink.begin(transfer);
  if (!header_.is_virtual()) return;
  const Space& space = transfer.request().file_space;
  virtual_reader_ = open_virtual_dataset(transfer.dataset().object(), header_);
  least_ = least_of(space);
  bounds_ = bounds_of(space.selection(), space.shape());
}

void Delivery::from_view(const Piece& piece, const ChunkView& view) const {
  piece.for_each_pattern([&](const Pattern& pattern) { sink_.deliver(view, pattern); });
}

void Delivery::from_chunk(const Piece& piece, const DecodedChunk& chunk) {
  if (chunk.arrangement == Arrangement::packed) return from_packed_chunk(piece, chunk.bytes);
  const Byte* data = sink_.hold(chunk.bytes);
  const Index size = header_.type->size;
  from_view(piece, chunk.arrangement == Arrangement::plain
                       ? ChunkView{data, 0, size, 1}
                       : ChunkView{data, 0, 1, std::ssize(chunk.bytes) / size});
}

void Delivery::from_fill_value(const Piece& piece) {
  static constexpr Byte kZero = 0;  // With both steps 0, it is a zero of any size.
  const Bytes fill = header_.fill.for_reading();
  from_view(piece, fill.empty() ? ChunkView{sink_.hold({&kZero, 1}), 0, 0, 0}
                                : ChunkView{sink_.hold(fill), 0, 0, 1});
}

MutableBytes Delivery::room_for(std::size_t nbytes) {
  const MutableBytes staging = sink_.staging(nbytes);
  return staging.empty() ? room_.reset(nbytes) : staging;
}

void Delivery::from_packed_chunk(const Piece& piece, Bytes packed) {
  const Unpacker unpacker = header_.pipeline.open_packed(packed);
  const Index size = header_.type->size;
  piece.for_each_pattern([&](const Pattern& pattern) {
    split_by_size(pattern, ceil_div(kUnpackedNbytes, size), [&](const Pattern& part) {
      const MutableBytes elements = room_for(part.size() * size);
      unpacker.unpack(part, elements.data());
      sink_.deliver({sink_.hold(elements), 0, size, 1}, from_dense_chunk(part, lists_).pattern());
    });
  });
}

// The piece lies in one stretch of the dataset. libhdf5 reads a box around its part of that.
void Delivery::from_virtual_dataset(const Piece& piece) {
  Interval extent{kMaxElements, 0};
  piece.for_each_pattern([&](const Pattern& pattern) {
    const Interval own = pattern.chunk_extent();
    extent = {std::min(extent.begin, own.begin), std::max(extent.end, own.end)};
  });
  const Shape& shape = header_.extent.shape;
  const Shape steps = row_major_steps(shape);
  const Shape last = coordinates_at(extent.end - 1, shape);
  Shape start = coordinates_at(extent.begin, shape);
  Shape count(shape.size(), 1);
  Shape stretch = shape;
  Shape place(shape.size(), 0);
  Index first = 0;
  bool is_narrow = true;  // On every axis so far, the piece has one coordinate.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (is_narrow) {
      stretch[axis] = count[axis] = last[axis] - start[axis] + 1;
      first += start[axis] * steps[axis];
      is_narrow = count[axis] == 1;
    } else {
      place[axis] = start[axis] = least_[axis];
      count[axis] = bounds_[axis] - least_[axis];
    }
  }
  const Index size = header_.type->size;
  const MutableBytes elements = room_for(element_count(stretch) * size);
  std::ranges::fill(elements, 0);  // Without a fill value, libhdf5 leaves unmapped elements alone.
  virtual_reader_->read(start, count, stretch, place, elements.data());
  from_view(piece, {sink_.hold(elements), first, size, 1});
}

MutableBytes Delivery::landing_for_whole_chunk(const Piece& piece) const {
  int patterns = 0;
  Interval ordinals{0, 0};
  piece.for_each_pattern([&](const Pattern& pattern) {
    ++patterns;
    if (pattern.is_contiguous()) {
      ordinals = {pattern.memory_offset, pattern.memory_offset + pattern.size()};
    }
  });
  const bool is_whole = patterns == 1 && transfer_.conversion().is_copy() &&
                        std::cmp_equal(ordinals.size() * header_.type->size, header_.chunk_nbytes);
  return is_whole ? sink_.landing(ordinals) : MutableBytes();
}

}  // namespace slab
