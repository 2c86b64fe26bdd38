// Where the elements of a read go. The engine finds, fetches and decodes chunks the same way for
// every destination; host memory is implemented here, and device memory in cuda/.
#pragma once

#include <span>

#include "engine/transfer.hpp"

namespace slab {

// One worker's end of a destination.
class Sink {
 public:
  Sink() = default;
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  virtual ~Sink() = default;

  // The calls that follow belong to this transfer.
  virtual void begin(const Transfer& transfer) = 0;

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

class Destination {
 public:
  Destination() = default;
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  virtual ~Destination() = default;

  // How many of `wanted` workers it has the resources for; at least one.
  [[nodiscard]] virtual int affordable_workers(int wanted) const { return wanted; }

  // Lends a sink to `work`. On return all that was delivered is in the buffer; on an exception too,
  // nothing is still being written. Each worker calls this on its own thread.
  virtual void with_sink(FunctionRef<void(Sink&)> work) = 0;
};

class HostDestination final : public Destination {
 public:
  void with_sink(FunctionRef<void(Sink&)> work) override;
};

}  // namespace slab
