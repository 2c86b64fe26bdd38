#include "read/delivery.hpp"

#include <algorithm>

namespace slab {
namespace {

// Unpacked elements stay in the first-level cache on their way to the sink.
constexpr Index kUnpackedNbytes = 16 * kKiB;

// Returns slices without blocks that cover the selection. Short strides on the last axis are left
// out: libhdf5 is slow at them.
FixedVector<Slice, kMaxRank> cover_of(const Space& space) {
  constexpr Index kLongStride = 32;
  FixedVector<Slice, kMaxRank> cover;
  const auto* product = std::get_if<Product>(&space.selection());
  for (const Index bound : bounds_of(space.selection(), space.shape())) {
    const auto* slice =
        product != nullptr ? std::get_if<Slice>(&product->axes[cover.size()]) : nullptr;
    const Index start = slice != nullptr ? slice->start : 0;
    const bool is_last = cover.size() + 1 == space.shape().size();
    const bool keeps_stride =
        slice != nullptr && slice->block == 1 && (!is_last || slice->stride >= kLongStride);
    cover.push_back(keeps_stride ? *slice : Slice::range(start, bound - start));
  }
  return cover;
}

}  // namespace

Interval Piece::chunk_extent() const {
  Interval extent{kMaxElements, 0};
  for_each_pattern([&](const Pattern& pattern) {
    const Interval own = pattern.chunk_extent();
    extent = {std::min(extent.begin, own.begin), std::max(extent.end, own.end)};
  });
  return extent;
}

Delivery::Delivery(const DatasetPlan& plan, Sink& sink)
    : dataset_(plan.dataset()), header_(dataset_.header()), sink_(sink) {
  if (header_.is_virtual()) cover_ = cover_of(plan.space());
}

void Delivery::from_view(const Piece& piece, const ChunkView& view) const {
  piece.for_each_pattern([&](const Pattern& pattern) { sink_.deliver(view, pattern); });
}

void Delivery::from_chunk(const Piece& piece, const DecodedChunk& chunk) {
  if (chunk.arrangement == Arrangement::packed) return from_packed_chunk(piece, chunk.bytes);
  const Bytes held(sink_.hold(chunk.bytes), chunk.bytes.size());
  from_view(piece, view_of({held, chunk.arrangement}, header_.type->size));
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
  // A chunk of one value has no bits.
  if (sink_.gathers_from_bits() && !unpacker.bits().empty()) {
    if (const std::optional<BitLayout> layout = unpacker.layout()) {
      return from_view(piece, {sink_.hold(unpacker.bits()), 0, 1, 1, &*layout});
    }
  }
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
  const Interval extent = piece.chunk_extent();
  const Shape& shape = header_.extent.shape;
  const Shape steps = row_major_steps(shape);
  const Shape begin = coordinates_at(extent.begin, shape);
  const Shape last = coordinates_at(extent.end - 1, shape);
  VirtualBox box;
  Index first = 0;
  bool is_narrow = true;  // On every axis so far, the piece has one coordinate.
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const Interval range =
        is_narrow ? Interval{begin[axis], last[axis] + 1} : Interval{0, shape[axis]};
    const Index skipped = cover_[axis].count_below(range.begin);
    box.start.push_back(cover_[axis].coordinate(skipped));
    box.stride.push_back(cover_[axis].stride);
    box.count.push_back(cover_[axis].count_below(range.end) - skipped);
    box.out_shape.push_back(range.size());
    box.out_start.push_back(box.start.back() - range.begin);
    first += range.begin * steps[axis];
    is_narrow = is_narrow && range.size() == 1;
  }
  const Index size = header_.type->size;
  const MutableBytes elements = room_for(element_count(box.out_shape) * size);
  // Without a fill value, libhdf5 leaves unmapped elements alone.
  if (header_.fill.for_reading().empty()) std::ranges::fill(elements, 0);
  dataset_.virtual_reader().read(box, elements.data());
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
  const bool is_whole =
      patterns == 1 && std::cmp_equal(ordinals.size() * header_.type->size, header_.chunk_nbytes);
  return is_whole ? sink_.landing(ordinals) : MutableBytes();
}

}  // namespace slab
