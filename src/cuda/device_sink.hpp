#pragma once

#include <optional>

#include "cuda/inflate_batch.hpp"
#include "cuda/shipment.hpp"
#include "engine/device.hpp"

namespace slab {

// Delivers into device memory, in one of three ways. To gather on the host, each pattern is packed
// into the slot, converted, and then copied or unpacked into place. To gather on the device, chunk
// data is fetched or decoded straight into the slot, and each pattern becomes a task. To decode
// there as well, stored chunks are fetched into the slot, and go on to an InflateBatch.
class DeviceSink final : public Sink {
 public:
  DeviceSink(Lane& lane, const DeviceOptions& options, ScratchBudget& budget)
      : shipment_(lane), options_(options), budget_(budget) {}

  void begin(const Transfer& transfer) override;
  void end() override;
  SinkInflater* inflater() override { return batch_ ? &*batch_ : nullptr; }
  MutableBytes landing(Interval ordinals) override;
  MutableBytes staging(std::size_t nbytes) override;
  const Byte* hold(Bytes data) override;
  void deliver(const ChunkView& chunk, const Pattern& pattern) override;

  // Queues what is left.
  void finish() { shipment_.send(); }

 private:
  void open_batch();
  void pack(const ChunkView& chunk, const Pattern& placed);

  Shipment shipment_;
  const DeviceOptions& options_;
  ScratchBudget& budget_;
  const Transfer* transfer_ = nullptr;
  bool gathers_on_device_ = false;
  std::optional<Conversion> unpacking_;  // When the host gathers.
  std::optional<InflateBatch> batch_;    // When the device decodes.
};

}  // namespace slab
