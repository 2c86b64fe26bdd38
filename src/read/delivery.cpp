#include "read/delivery.hpp"

#include <algorithm>

namespace slab {
namespace {

// Unpacked elements stay in the first-level cache on their way to the sink.
constexpr Index kUnpackedNbytes = 16 * kKiB;

}  // namespace

Interval Piece::chunk_extent() const {
  Interval extent{kMaxElements, 0};
  for_each_pattern([&](const Pattern& pattern) {
    const Interval own = pattern.chunk_extent();
    extent = {std::min(extent.begin, own.begin), std::max(extent.end, own.end)};
  });
  return extent;
}

std::optional<Interval> Piece::as_one_run(Index count) const {
  int patterns = 0;
  std::optional<Interval> ordinals;
  for_each_pattern([&](const Pattern& pattern) {
    ++patterns;
    if (pattern.is_contiguous() && pattern.size() == count) {
      ordinals = {pattern.memory_offset, pattern.memory_offset + count};
    }
  });
  return patterns == 1 ? ordinals : std::nullopt;
}

Delivery::Delivery(const DatasetPlan& plan, Sink& sink)
    : header_(plan.dataset().header()), sink_(sink) {}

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

MutableBytes Delivery::landing_for_whole_chunk(const Piece& piece) const {
  const auto ordinals =
      piece.as_one_run(static_cast<Index>(header_.chunk_nbytes) / header_.type->size);
  return ordinals ? sink_.landing(*ordinals) : MutableBytes();
}

}  // namespace slab
