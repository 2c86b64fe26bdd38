#pragma once

#include <map>
#include <optional>

#include "cuda/decode_queue.hpp"
#include "cuda/upload_batch.hpp"
#include "device/options.hpp"
#include "read/buffer_output.hpp"

namespace slab {

// It has an entry for each buffer that has a validity mask.
using DeviceMasks = std::map<const ResultBuffer*, DeviceMask>;

// One worker's sink for device memory. It delivers in one of three ways. To gather on the host,
// each pattern is packed into the slot, converted, and then copied or unpacked into place. To
// gather on the device, chunk data is fetched or decoded straight into the slot, and each pattern
// becomes a task. To decode there as well, stored chunks are fetched into the slot, and go on to a
// DecodeQueue.
class DeviceSink final : public TransferSink {
 public:
  // Borrows its arguments.
  DeviceSink(StagingStream& stream, const DeviceOptions& options, ScratchBudget& budget,
             const DeviceMasks& masks)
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

  // Sends what is left, and waits until it is in the buffer.
  void finish();

 private:
  void open_decode_queue();
  void close_decode_queue();
  void pack(const ChunkView& chunk, const Pattern& placed);
  void check_validity(const ChunkView& chunk, const Pattern& pattern);

  UploadBatch uploads_;
  const DeviceOptions& options_;
  ScratchBudget& budget_;
  const DeviceMasks& masks_;
  const Transfer* transfer_ = nullptr;
  bool gathers_on_device_ = false;
  // The two conversions are for when the host gathers, and the queue for when the device decodes.
  std::optional<Conversion> unpacking_;  // It puts packed, converted elements in place.
  std::optional<Conversion> as_stored_;  // It packs elements to compare with the fill value.
  std::optional<DecodeQueue> decodes_;
};

}  // namespace slab
