#pragma once

#include <optional>

#include "cuda/shipment.hpp"
#include "engine/device.hpp"

namespace slab {

// Delivers into device memory, in one of two ways. To gather on the device, chunk data is fetched
// or decoded straight into the slot, and each pattern becomes a task. To gather on the host, each
// pattern is packed into the slot, converted, and then copied or unpacked into place.
class DeviceSink final : public Sink {
 public:
  DeviceSink(Lane& lane, const DeviceOptions& options) : shipment_(lane), options_(options) {}

  void begin(const Transfer& transfer) override;
  MutableBytes landing(Interval ordinals) override;
  MutableBytes staging(std::size_t nbytes) override;
  const Byte* hold(Bytes data) override;
  void deliver(const ChunkView& chunk, const Pattern& pattern) override;

  // Queues what is left.
  void finish() { shipment_.send(); }

 private:
  void pack(const ChunkView& chunk, const Pattern& placed);

  Shipment shipment_;
  const DeviceOptions& options_;
  const Transfer* transfer_ = nullptr;
  bool gathers_on_device_ = false;
  std::optional<Conversion> unpacking_;  // When the host gathers.
};

}  // namespace slab
