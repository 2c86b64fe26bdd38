#pragma once

#include <map>
#include <optional>

#include "cuda/decode_batch.hpp"
#include "cuda/upload_batch.hpp"
#include "device/options.hpp"

namespace slab {

// Of the transfers that want one.
using DeviceMaskByTransfer = std::map<const Transfer*, DeviceMask>;

// Delivers into device memory, in one of three ways. To gather on the host, each pattern is packed
// into the slot, converted, and then copied or unpacked into place. To gather on the device, chunk
// data is fetched or decoded straight into the slot, and each pattern becomes a task. To decode
// there as well, stored chunks are fetched into the slot, and go on to a DecodeBatch.
class DeviceSink final : public Sink {
 public:
  DeviceSink(StagingStream& stream, const DeviceOptions& options, ScratchBudget& budget,
             const DeviceMaskByTransfer& masks)
      : uploads_(stream), options_(options), budget_(budget), masks_(masks) {}

  void begin(const Transfer& transfer) override;
  void end() override;
  SinkDecoder* decoder() override { return decodes_ ? &*decodes_ : nullptr; }
  [[nodiscard]] bool gathers_from_bits() const override { return gathers_on_device_; }
  void flush() override { uploads_.send(); }
  MutableBytes landing(Interval ordinals) override;
  MutableBytes staging(std::size_t nbytes) override;
  const Byte* hold(Bytes data) override;
  void deliver(const ChunkView& chunk, const Pattern& pattern) override;

  // Waits for all that is left.
  void finish() { uploads_.drain(); }

 private:
  void open_decode_batch();
  void pack(const ChunkView& chunk, const Pattern& placed);
  void check_validity(const ChunkView& chunk, const Pattern& pattern);

  UploadBatch uploads_;
  const DeviceOptions& options_;
  ScratchBudget& budget_;
  const DeviceMaskByTransfer& masks_;
  const Transfer* transfer_ = nullptr;
  bool gathers_on_device_ = false;
  std::optional<Conversion> unpacking_;  // When the host gathers.
  std::optional<Conversion> as_stored_;  // Likewise, for the comparison with the fill value.
  std::optional<DecodeBatch> decodes_;   // When the device decodes.
};

}  // namespace slab
