// Each worker has a stream of its own, which waits for an event on the caller's stream. So the
// copies of one worker overlap the kernels of another, and nothing waits for the whole device.

#include <algorithm>

#include "cuda/callers_memory.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/device_sink.hpp"
#include "cuda/trace.hpp"
#include "device/gpus.hpp"
#include "device/memory.hpp"
#include "device/output.hpp"
#include "device/read.hpp"
#include "device/route.hpp"
#include "read/piece_reader.hpp"

namespace slab {
namespace {

// Where both sides decode, one worker in so many feeds the device.
constexpr int kWorkersPerFeeder = 4;

// What serves all the transfers.
struct Needs {
  Needs(Transfers transfers, const DeviceOptions& options) {
    for (const Transfer* transfer : transfers) {
      if (transfer->element_count() > 0) add(*transfer, choose_route(*transfer, options));
    }
  }

  void add(const Transfer& transfer, const DeviceRoute& route) {
    const auto stage = [this](std::size_t nbytes) {
      staged_nbytes = std::max(staged_nbytes, nbytes);
    };
    stage(transfer.result().conversion().to_size());
    if (transfer.result().validity() != nullptr || route.is_from_cache) {
      stage(transfer.result().conversion().from_size());
    }
    if (route.gather == RunsOn::device && !route.is_from_cache) {
      stage(PieceReader::staging_nbytes(transfer.plan()));
    }
    if (!route.uses_scratch) return;
    const DecodeFootprint footprint(transfer);
    stage(footprint.stored_nbytes);
    least_block_nbytes = std::max(least_block_nbytes, footprint.scratch_nbytes);
    wanted_block_nbytes = std::max(wanted_block_nbytes, DecodeQueue::block_nbytes_for(transfer));
    only_feeds = only_feeds || route.decode == RunsOn::device;
  }

  std::size_t staged_nbytes = 0;  // At once.
  std::size_t least_block_nbytes = 1;
  std::size_t wanted_block_nbytes = 0;
  bool only_feeds = false;  // Every worker sends stored chunks.
};

class DeviceOutput final : public BufferOutput {
 public:
  DeviceOutput(int device, Transfers transfers, const DeviceOptions& options)
      : BufferOutput(transfers),
        device_(device),
        needs_(transfers, options),
        slot_nbytes_(UploadBatch::slot_nbytes_for(needs_.staged_nbytes, options.staging_nbytes)),
        options_(options),
        scope_(device) {
    if (options.stream) earlier_work_.emplace().record_on_callers(*options.stream, device);
  }

  [[nodiscard]] int admit_workers(int wanted) override {
    const auto at_most = [](int count, std::size_t limit) {
      return static_cast<int>(std::min<std::size_t>(count, limit));
    };
    const int workers =
        at_most(wanted, options_.staging_nbytes / (StagingStream::kSlots * slot_nbytes_));
    // Feeders divide the scratch now, so they are no more than are sure to get a core.
    const int feeders = at_most(needs_.only_feeds ? std::min(workers, options_.host_threads)
                                                  : ceil_div(workers, kWorkersPerFeeder),
                                options_.scratch_nbytes / needs_.least_block_nbytes);
    scratch_.emplace(options_.scratch_nbytes, needs_.least_block_nbytes, needs_.wanted_block_nbytes,
                     feeders);
    return needs_.only_feeds ? feeders : workers;
  }

  // A feeder never gives way, so reads that began since the admission get their share here.
  [[nodiscard]] bool dismiss(int helper) override {
    if (!needs_.only_feeds || helper < share_of_cores()) return false;
    scratch_.value().remove_seat();
    return true;
  }

  void note_last_run() override {
    if (options_.on_last_run) options_.on_last_run();
  }

  [[nodiscard]] PeakMemory peak_memory() const override {
    return {staging_.peak_nbytes(), scratch_.value().peak_nbytes()};
  }

  void prepare() override {
    for (const Transfer* transfer : transfers()) prepare_mask(*transfer);
  }

  void with_sink(FunctionRef<void(TransferSink&)> work) override {
    const TraceRange range("worker");
    with_stream([&](StagingStream& stream) {
      DeviceSink sink(stream, options_, scratch_.value(), masks_);
      work(sink);
      sink.finish();
    });
  }

 private:
  template <class Work>
  void with_stream(const Work& work) {
    const StagingStreamLease stream(device_, slot_nbytes_);
    const MemoryGauge::Hold staged(staging_, StagingStream::kSlots * slot_nbytes_);
    if (earlier_work_) {
      check_cuda(cudaStreamWaitEvent(stream->get(), earlier_work_->get(), 0),
                 "wait for the stream");
    }
    work(*stream);
    stream->drain();
  }

  void prepare_mask(const Transfer& transfer) {
    const Validity* validity = transfer.result().validity();
    if (validity == nullptr) return;
    if (transfer.starts_mask()) set_all_bits(*validity);
    if (masks_.contains(&transfer.result())) return;
    const std::span<const FillByte> fill = validity->fill();
    Byte* const fill_copy = fills_.emplace_back(allocate_pooled(device_, fill.size_bytes())).get();
    masks_[&transfer.result()] = {validity->words().data(),
                                  reinterpret_cast<const FillByte*>(fill_copy), fill.size()};
    if (fill.empty()) return;
    with_stream([&](const StagingStream& stream) {
      check_cuda(cudaMemcpyAsync(fill_copy, fill.data(), fill.size_bytes(), cudaMemcpyDefault,
                                 stream.get()),
                 "send the fill value");
    });
  }

  void set_all_bits(const Validity& validity) {
    const std::span<std::uint32_t> words = validity.words();
    const std::uint32_t last_word = validity.last_word();
    with_stream([&](const StagingStream& stream) {
      constexpr const char* kDoing = "set the validity mask";
      check_cuda(cudaMemsetAsync(words.data(), 0xff, words.size_bytes(), stream.get()), kDoing);
      check_cuda(cudaMemcpyAsync(&words.back(), &last_word, sizeof last_word, cudaMemcpyDefault,
                                 stream.get()),
                 kDoing);
    });
  }

  TraceRange range_{"read"};
  int device_;
  Needs needs_;
  std::size_t slot_nbytes_;
  DeviceOptions options_;
  MemoryGauge staging_;
  std::optional<ScratchBudget> scratch_;  // Once the workers are known.
  DeviceScope scope_;
  std::optional<Event> earlier_work_;
  DeviceMasks masks_;
  std::vector<std::shared_ptr<Byte>> fills_;
};

}  // namespace

std::optional<int> device_of_buffers(Transfers transfers) {
  count_devices();
  std::optional<int> device;
  for (const Transfer* transfer : transfers) {
    if (transfer->element_count() == 0) continue;
    const auto include = [&](const char* what, const void* memory, std::size_t nbytes) {
      const int owner = in_context([&] { return transfer->dataset().name_in_messages() + what; },
                                   [&] { return device_of(memory, nbytes); });
      if (device.value_or(owner) != owner) {
        fail(Cause::bad_argument, "the buffers of one read lie on GPUs {} and {}", *device, owner);
      }
      device = owner;
    };
    include("", transfer->result().data(), transfer->result().reach_nbytes());
    if (const Validity* validity = transfer->result().validity()) {
      include(": the validity mask", validity->words().data(), validity->words().size_bytes());
    }
  }
  return device;
}

std::unique_ptr<BufferOutput> open_device_output(int device, Transfers transfers,
                                                 const DeviceOptions& options) {
  return std::make_unique<DeviceOutput>(device, transfers, options);
}

}  // namespace slab
