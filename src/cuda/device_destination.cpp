// Each worker has a stream of its own, which waits for an event on the caller's stream. So the
// copies of one worker overlap the kernels of another, and nothing waits for the whole device.

#include <algorithm>

#include "cuda/device_sink.hpp"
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
    if (choose_gather_site(*transfer, options) == GatherSite::device) {
      needed = std::max(needed, PieceReader::staging_nbytes(*transfer));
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

class DeviceDestination final : public Destination {
 public:
  DeviceDestination(int device, std::size_t slot_nbytes, const DeviceOptions& options)
      : device_(device), slot_nbytes_(slot_nbytes), options_(options), current_(device) {
    auto* const stream = static_cast<cudaStream_t>(options.stream);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    const cudaError_t status = cudaStreamIsCapturing(stream, &capture);
    if (status == cudaErrorStreamCaptureImplicit || capture != cudaStreamCaptureStatusNone) {
      cudaGetLastError();
      fail(Cause::bad_argument,
           "the stream is capturing a graph, and a read cannot be part of one");
    }
    check_cuda(status, "examine the stream");
    if (const cudaError_t recorded = cudaEventRecord(earlier_work_.get(), stream);
        recorded == cudaErrorInvalidResourceHandle) {
      cudaGetLastError();
      fail(Cause::bad_argument, "the stream does not belong to GPU {}, which holds the buffer",
           device);
    } else {
      check_cuda(recorded, "record an event on the stream");
    }
  }

  [[nodiscard]] int affordable_workers(int wanted) const override {
    return static_cast<int>(
        std::min<std::size_t>(wanted, options_.staging_nbytes / (Lane::kSlots * slot_nbytes_)));
  }

  void with_sink(FunctionRef<void(Sink&)> work) override {
    // Only pool threads can differ here, and switching them back would wake GPU 0 for nothing.
    check_cuda(cudaSetDevice(device_), "switch to the buffer's GPU");
    const LaneLease lane(device_, slot_nbytes_);
    check_cuda(cudaStreamWaitEvent(lane->stream(), earlier_work_.get(), 0), "wait for the stream");
    DeviceSink sink(*lane, options_);
    work(sink);
    sink.finish();
    lane->drain();
  }

 private:
  int device_;
  std::size_t slot_nbytes_;
  DeviceOptions options_;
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
  return std::make_unique<DeviceDestination>(*device, slot_nbytes_for(transfers, options), options);
}

}  // namespace slab
