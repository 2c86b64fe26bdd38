// The end of a PieceReader's work. Chunks are found, fetched and decoded in the same way for every
// output, and then shown to a sink, which takes the elements that it wants.
#pragma once

#include <optional>
#include <span>

#include "codec/pipeline/pipeline.hpp"
#include "read/copy_nest.hpp"
#include "select/piece.hpp"

namespace slab {

// Refers to one piece of a list.
struct Piece {
  const PieceList& list;
  std::size_t number;

  [[nodiscard]] Coordinates chunk() const { return list.chunk(number); }
  template <class Visit>
  void for_each_pattern(const Visit& visit) const {
    list.for_each_pattern(number, visit);
  }

  // Returns the range from the first to just past the last chunk element that the piece touches.
  [[nodiscard]] Interval chunk_extent() const;

  // Returns the piece's ordinals, if it is one run of exactly `count` elements on both sides.
  [[nodiscard]] std::optional<Interval> as_one_run(Index count) const;
};

// Requires a plain or a shuffled chunk, whose elements have `size` bytes.
inline ChunkView view_of(const DecodedChunk& chunk, Index size) {
  if (chunk.arrangement == Arrangement::plain) return {chunk.bytes.data(), 0, size, 1};
  return {chunk.bytes.data(), 0, 1, std::ssize(chunk.bytes) / size};
}

// The part of a sink that takes chunks as they are stored, and decodes them at the far end.
class SinkDecoder {
 public:
  SinkDecoder() = default;
  SinkDecoder(const SinkDecoder&) = delete;
  SinkDecoder& operator=(const SinkDecoder&) = delete;
  virtual ~SinkDecoder() = default;

  // The reader itself decodes any chunk that is stored in more bytes than this.
  [[nodiscard]] virtual std::uint64_t max_stored_nbytes() const = 0;

  // `stored` lies in the sink's latest staging memory. The work may be put off until a later call
  // or the end of the transfer, so an error names the chunk that it is about.
  virtual void add(const Piece& piece, Bytes stored, const CompressedForm& form) = 0;
};

// Takes the elements that one worker reads. Only that worker's thread calls it.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  // Returns null if the sink wants this dataset's chunks decoded.
  virtual SinkDecoder* decoder() { return nullptr; }

  // Returns whether deliver() takes views that have a bit layout.
  [[nodiscard]] virtual bool gathers_from_bits() const { return false; }

  // Returns the memory for elements that need neither gathering nor conversion, or none if the sink
  // cannot take these ordinals that way. The reader fills it before its next call, in place of a
  // delivery.
  virtual MutableBytes landing(Interval /*ordinals*/) { return {}; }

  // Returns memory in which the sink would like chunk data of this size, or none if any will do.
  virtual MutableBytes staging(std::size_t /*nbytes*/) { return {}; }

  // Announces the chunk data for the deliveries that follow, and returns where to point them.
  virtual const Byte* hold(Bytes data) { return data.data(); }

  // Takes the chunk's elements that `pattern` pairs with ordinals. Neither argument has to outlive
  // the call.
  virtual void deliver(const ChunkView& chunk, const Pattern& pattern) = 0;
};

}  // namespace slab
