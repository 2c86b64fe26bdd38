// Where the elements of a read go. The engine finds and fetches chunks the same way for every
// destination; host memory is implemented here, and device memory in cuda/.
#pragma once

#include <algorithm>
#include <span>

#include "read/transfer.hpp"

namespace slab {

// One piece of a run.
struct Piece {
  const PieceList& list;
  std::size_t number;

  [[nodiscard]] Coordinates chunk() const { return list.chunk(number); }
  template <class Visit>
  void for_each_pattern(const Visit& visit) const {
    list.for_each_pattern(number, visit);
  }

  // From the first to just past the last chunk element that it touches.
  [[nodiscard]] Interval chunk_extent() const;
};

// For a plain or a shuffled chunk, with elements of `size` bytes.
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

  [[nodiscard]] virtual std::uint64_t max_stored_nbytes() const = 0;

  // `stored` lies in the sink's latest staging memory. The work may be put off until a later call
  // or the sink's end(), so an error names the chunk that it is about.
  virtual void add(const Piece& piece, Bytes stored, const CompressedForm& form) = 0;
};

// One worker's end of a destination.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  // The calls that follow belong to this transfer.
  virtual void begin(const Transfer& transfer) = 0;

  // Does what was put off for the transfer. It may also come without a begin().
  virtual void end() {}

  // Null if the sink wants this transfer's chunks decoded.
  virtual SinkDecoder* decoder() { return nullptr; }

  // Whether it takes views that have a layout.
  [[nodiscard]] virtual bool gathers_from_bits() const { return false; }

  // Starts on what was delivered so far, and does not wait for it.
  virtual void flush() {}

  // For elements that need neither gathering nor conversion: memory to put them in before the next
  // call, or none if the sink cannot take these ordinals that way.
  virtual MutableBytes landing(Interval ordinals) = 0;

  // Memory in which the sink would like chunk data of this size, or none if any will do.
  virtual MutableBytes staging(std::size_t /*nbytes*/) { return {}; }

  // Announces the chunk data for the deliveries that follow, and returns where to point them.
  virtual const Byte* hold(Bytes data) { return data.data(); }

  // The pattern counts ordinals. Neither argument has to outlive the call.
  virtual void deliver(const ChunkView& chunk, const Pattern& pattern) = 0;
};

// The most that the workers held at one time, to reach a device.
struct PeakMemory {
  std::uint64_t staging_nbytes = 0;
  std::uint64_t scratch_nbytes = 0;

  // For an earlier or a later part of the read.
  void include(const PeakMemory& other) {
    staging_nbytes = std::max(staging_nbytes, other.staging_nbytes);
    scratch_nbytes = std::max(scratch_nbytes, other.scratch_nbytes);
  }
};

class Destination {
 public:
  Destination() = default;
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  virtual ~Destination() = default;

  // Divides its resources among at most `wanted` workers, and returns how many; at least one.
  // A read calls this first.
  [[nodiscard]] virtual int admit_workers(int wanted) { return wanted; }

  // Whether an admitted helper, numbered from 1, is turned away as it arrives. Then it stays away.
  [[nodiscard]] virtual bool dismiss(int /*helper*/) { return false; }

  [[nodiscard]] virtual PeakMemory peak_memory() const { return {}; }

  // Sets all the bits of the transfer's validity mask, if it has one. Before any sink gets it.
  virtual void prepare(const Transfer& transfer) = 0;

  // Lends a sink to `work`. On return all that was delivered is in the buffer; on an exception too,
  // nothing is still being written. Each worker calls this on its own thread.
  virtual void with_sink(FunctionRef<void(Sink&)> work) = 0;
};

class HostDestination final : public Destination {
 public:
  void prepare(const Transfer& transfer) override;
  void with_sink(FunctionRef<void(Sink&)> work) override;
};

}  // namespace slab
