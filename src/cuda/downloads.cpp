#include <bit>

#include "cuda/callers_memory.hpp"
#include "cuda/staging_stream.hpp"
#include "device/copy.hpp"

namespace slab {
namespace {

// Below the first, pinning memory costs more than it saves. Above the second, the pool would not
// keep it for the next call.
constexpr std::size_t kLeastPinnedPartNbytes = 1 * kMiB;
constexpr std::size_t kMostPinnedPartNbytes = 128 * kMiB;

// Lays the runs side by side from `out` on, and returns their size.
std::size_t queue_copies(Bytes source, std::span<const DownloadRuns> all, Byte* out,
                         cudaStream_t stream) {
  std::size_t done = 0;
  for (const DownloadRuns& runs : all) {
    const Byte* const first = source.data() + runs.offset;
    if (runs.count > 1 && runs.step <= INT32_MAX) {  // CUDA takes no longer pitch.
      check_cuda(cudaMemcpy2DAsync(out + done, runs.nbytes, first, runs.step, runs.nbytes,
                                   runs.count, cudaMemcpyDefault, stream),
                 "copy from the GPU");
    } else {
      for (std::size_t i = 0; i < runs.count; ++i) {
        check_cuda(cudaMemcpyAsync(out + done + i * runs.nbytes, first + i * runs.step, runs.nbytes,
                                   cudaMemcpyDefault, stream),
                   "copy from the GPU");
      }
    }
    done += runs.count * runs.nbytes;
  }
  return done;
}

// The GPU writes straight into the memory that the caller reads, so a part costs no core anything.
class PinnedDownloads final : public Downloads {
 public:
  PinnedDownloads(Bytes source, void* stream, std::size_t part_nbytes)
      : source_(source),
        device_(device_of(source.data(), 0)),
        own_(device_, std::bit_ceil(part_nbytes), StagingStream::Direction::from_device) {
    const Event queued;
    queued.record_on_callers(stream, device_);
    check_cuda(cudaStreamWaitEvent(own_->get(), queued.get(), 0), "wait for the stream");
  }

  void request(std::vector<DownloadRuns> runs) override {
    nbytes_ = queue_copies(source_, runs, own_->slot(), own_->get());
  }

  Bytes take() override {
    own_->drain();
    const Bytes part(own_->slot(), nbytes_);
    own_->next_slot();
    return part;
  }

 private:
  Bytes source_;
  int device_;
  StagingStreamLease own_;
  std::size_t nbytes_ = 0;
};

// It copies a part only when that is taken, and so needs room for just one.
class PageableDownloads final : public Downloads {
 public:
  PageableDownloads(Bytes source, void* stream, std::size_t part_nbytes)
      : source_(source), stream_(static_cast<cudaStream_t>(stream)), part_(part_nbytes) {}

  void request(std::vector<DownloadRuns> runs) override { runs_ = std::move(runs); }

  Bytes take() override {
    const DeviceScope scope(device_of(source_.data(), 0));
    const std::size_t nbytes = queue_copies(source_, runs_, part_.data(), stream_);
    check_cuda(cudaStreamSynchronize(stream_), "finish a copy from the GPU");
    return part_.bytes().first(nbytes);
  }

 private:
  Bytes source_;
  cudaStream_t stream_;
  Buffer part_;
  std::vector<DownloadRuns> runs_;
};

}  // namespace

std::unique_ptr<Downloads> open_downloads(Bytes source, void* stream, std::size_t part_nbytes,
                                          std::size_t memory_nbytes) {
  if (part_nbytes >= kLeastPinnedPartNbytes &&
      std::bit_ceil(part_nbytes) <= std::min(kMostPinnedPartNbytes, memory_nbytes / 2)) {
    return std::make_unique<PinnedDownloads>(source, stream, part_nbytes);
  }
  return std::make_unique<PageableDownloads>(source, stream, part_nbytes);
}

}  // namespace slab
