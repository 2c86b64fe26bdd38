// Each worker has a stream of its own, which waits for an event on the caller's stream. So the
// copies of one worker overlap the kernels of another, and nothing waits for the whole device.

#include <algorithm>

#include "cuda/device_sink.hpp"
#include "cuda/trace.hpp"
#include "engine/piece_reader.hpp"

namespace slab {
namespace {

// Large enough to hide the cost of calling CUDA, and small enough to keep the last send short.
constexpr std::size_t kUsualSlotDataNbytes = 2 * kMiB;

std::size_t slot_nbytes_for(std::span<const Transfer* const> transfers,
                            const DeviceOptions& options) {
  const std::size_t most = options.staging_nbytes / Lane::kSlots;
  std::size_t needed = 0;
  for (const Transfer* transfer : transfers) {
    if (transfer->element_count() == 0) continue;
    needed = std::max<std::size_t>(needed, transfer->conversion().to_size());
    const DeviceRoute route = choose_route(*transfer, options);
    if (route.gather == Site::device) {
      needed = std::max(needed, PieceReader::staging_nbytes(*transfer));
    }
    if (route.decode == Site::device) {
      needed = std::max(needed, InflateFootprint(*transfer).stored_nbytes);
    }
  }
  // Few distinct sizes, so that the pool's lanes get reused.
  const std::size_t usual = std::min(kUsualSlotDataNbytes, std::bit_floor(most / 2));
  const std::size_t slot = std::max(usual, round_up(needed, 256 * kKiB)) + Shipment::kTableNbytes;
  if (slot > most) {
    fail(Cause::limit, "the read needs {} bytes of staging memory, and staging_nbytes allows {}",
         slot * Lane::kSlots, options.staging_nbytes);
  }
  return slot;
}

// The sizes of a block of scratch that serves all the transfers.
struct BlockSizes {
  std::size_t least_nbytes = 1;
  std::size_t wanted_nbytes = 0;
};

BlockSizes block_sizes_for(std::span<const Transfer* const> transfers,
                           const DeviceOptions& options) {
  BlockSizes sizes;
  for (const Transfer* transfer : transfers) {
    if (choose_route(*transfer, options).decode != Site::device) continue;
    sizes.least_nbytes = std::max(sizes.least_nbytes, InflateFootprint(*transfer).scratch_nbytes);
    sizes.wanted_nbytes = std::max(sizes.wanted_nbytes, InflateBatch::block_nbytes_for(*transfer));
  }
  return sizes;
}

class DeviceDestination final : public Destination {
 public:
  DeviceDestination(int device, std::span<const Transfer* const> transfers,
                    const DeviceOptions& options)
      : device_(device),
        slot_nbytes_(slot_nbytes_for(transfers, options)),
        block_sizes_(block_sizes_for(transfers, options)),
        options_(options),
        current_(device) {
    auto* const stream = static_cast<cudaStream_t>(options.stream);
    require_not_capturing(stream);
    if (const cudaError_t recorded = cudaEventRecord(earlier_work_.get(), stream);
        recorded == cudaErrorInvalidResourceHandle) {
      cudaGetLastError();
      fail(Cause::bad_argument, "the stream does not belong to GPU {}, which holds the buffer",
           device);
    } else {
      check_cuda(recorded, "record an event on the stream");
    }
  }

  [[nodiscard]] int admit_workers(int wanted) override {
    const std::size_t affordable = std::min(options_.staging_nbytes / (Lane::kSlots * slot_nbytes_),
                                            options_.scratch_nbytes / block_sizes_.least_nbytes);
    const int workers = static_cast<int>(std::min<std::size_t>(wanted, affordable));
    scratch_.emplace(options_.scratch_nbytes, block_sizes_.wanted_nbytes, workers);
    return workers;
  }

  [[nodiscard]] PeakMemory peak_memory() const override {
    return {staging_.peak_nbytes(), scratch_.value().peak_nbytes()};
  }

  void with_sink(FunctionRef<void(Sink&)> work) override {
    const TraceRange range("worker");
    // Only pool threads can differ here, and switching them back would wake GPU 0 for nothing.
    check_cuda(cudaSetDevice(device_), "switch to the buffer's GPU");
    const LaneLease lane(device_, slot_nbytes_);
    const MemoryGauge::Hold staged(staging_, Lane::kSlots * slot_nbytes_);
    check_cuda(cudaStreamWaitEvent(lane->stream(), earlier_work_.get(), 0), "wait for the stream");
    DeviceSink sink(*lane, options_, scratch_.value());
    work(sink);
    sink.finish();
    lane->drain();
  }

 private:
  TraceRange range_{"read"};
  int device_;
  std::size_t slot_nbytes_;
  BlockSizes block_sizes_;
  DeviceOptions options_;
  MemoryGauge staging_;
  std::optional<ScratchBudget> scratch_;  // Once the workers are known.
  CurrentDevice current_;
  Event earlier_work_;
};

}  // namespace

std::unique_ptr<Destination> open_device_destination(std::span<const Transfer* const> transfers,
                                                     const DeviceOptions& options) {
  count_devices();
  std::optional<int> device;
  for (const Transfer* transfer : transfers) {
    if (transfer->element_count() == 0) continue;
    const int owner =
        in_context([&] { return transfer->dataset().where(); },
                   [&] { return device_of(transfer->buffer(), transfer->reach_nbytes()); });
    if (device.value_or(owner) != owner) {
      fail(Cause::bad_argument, "the buffers of one read lie on GPUs {} and {}", *device, owner);
    }
    device = owner;
  }
  if (!device) return std::make_unique<HostDestination>();  // There is nothing to deliver.
  return std::make_unique<DeviceDestination>(*device, transfers, options);
}

}  // namespace slab
