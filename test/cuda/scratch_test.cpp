#include "support/device_reads.hpp"

#ifdef H5SLAB_WITH_CUDA
#include <algorithm>
#include <array>
#include <optional>

#include "base/arithmetic.hpp"
#include "cuda/scratch.hpp"
#endif

namespace test {

#ifndef H5SLAB_WITH_CUDA

TEST_CASE("device scratch keeps to its limits", "[gpu]") {
  skip("built without CUDA");
}

#else

namespace {

using slab::kMiB;

// Holds all the memory that a read could get as scratch: what is free, and what the pool has kept.
class ExhaustedDevice {
 public:
  ExhaustedDevice() {
    for (std::size_t nbytes = std::size_t{1} << 40; nbytes >= kMiB;) {
      void* memory = nullptr;
      if (cudaMalloc(&memory, nbytes) == cudaSuccess) {
        allocations_.push_back(memory);
      } else {
        nbytes /= 2;
      }
    }
    cudaGetLastError();
    while (!pooled_.take_block().empty()) {
    }
  }
  ExhaustedDevice(const ExhaustedDevice&) = delete;
  ExhaustedDevice& operator=(const ExhaustedDevice&) = delete;
  ~ExhaustedDevice() { std::ranges::for_each(allocations_, cudaFree); }

 private:
  slab::StagingStreamLease stream_{0, kMiB};
  slab::ScratchBudget budget_{std::size_t{1} << 40, kMiB, kMiB, 1};
  slab::Scratch pooled_{*stream_, budget_};
  std::vector<void*> allocations_;
};

// Reads 0, 1, 2 and so on, in chunks of 1 MiB.
class CountingRead {
 public:
  static constexpr std::size_t kChunks = 40;

  CountingRead() {
    options.threads = 1;
    options.report = &report;
  }

  [[nodiscard]] h5slab::Dataset open() const {
    return with_device_cache(sample_.open(), cache_nbytes);
  }

  void run_and_check() const {
    REQUIRE(cudaMemset(device_.get(), 0xff, device_.nbytes()) == cudaSuccess);
    open().read_device(device_.get(), device_.nbytes(), nullptr, {.options = &options});
    std::vector<int> values(kSize);
    device_.copy_to(values.data());
    const bool is_right = values == counting(kSize);
    REQUIRE(is_right);
  }

  std::size_t cache_nbytes = 0;
  h5slab_read_options options = h5slab::defaults<h5slab_read_options>();
  h5slab_read_report report = h5slab::defaults<h5slab_read_report>();

 private:
  static constexpr std::size_t kSize = kChunks * kMiB / sizeof(int);

  Sample sample_{{.shape = {kSize}, .chunks = {kSize / kChunks}, .tweak = shuffle_and_deflate}};
  h5slab::DeviceBuffer device_{kSize * sizeof(int)};
};

}  // namespace

TEST_CASE("a scratch budget keeps a block for each worker, and hands out the rest") {
  slab::ScratchBudget roomy(90 * kMiB, kMiB, 16 * kMiB, 4);
  CHECK(roomy.block_nbytes() == 15 * kMiB);
  CHECK(roomy.take_spare_block());
  CHECK(roomy.take_spare_block());
  CHECK_FALSE(roomy.take_spare_block());
  roomy.return_spare_blocks(1);
  CHECK(roomy.take_spare_block());

  slab::ScratchBudget tight(1000, 160, 16 * kMiB, 3);
  std::array seats{tight.take_seat(), tight.take_seat(), tight.take_seat()};
  CHECK(seats[2] != nullptr);
  CHECK(tight.take_seat() == nullptr);
  seats[0].reset();
  CHECK(tight.take_seat() != nullptr);
  CHECK(tight.block_nbytes() == 320);
  CHECK_FALSE(tight.take_spare_block());
  tight.remove_seat();
  CHECK(tight.take_seat() == nullptr);
  CHECK(tight.take_spare_block());
  CHECK_FALSE(tight.take_spare_block());
}

TEST_CASE("a read takes scratch as it needs it, up to its limit", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  CountingRead read;
  read.run_and_check();
  CHECK(read.report.chunks_decoded_on_device == CountingRead::kChunks);
  CHECK(read.report.peak_scratch_nbytes >= 32 * kMiB);
  CHECK(read.report.peak_scratch_nbytes <= 48 * kMiB);

  read.options.scratch_nbytes = 30 * kMiB;
  read.run_and_check();
  CHECK(read.report.chunks_decoded_on_device == CountingRead::kChunks);
  CHECK(read.report.peak_scratch_nbytes == 30 * kMiB);
}

TEST_CASE("out of device memory, a read makes do, decodes on the host, or says so",
          "[gpu][unsanitized][alone]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  CountingRead read;
  read.run_and_check();  // Leaves a staging stream in the pool, and the kernels loaded.

  const slab::StagingStreamLease stream(0, kMiB);
  slab::ScratchBudget budget(20 * kMiB, kMiB, 20 * kMiB, 1);
  std::optional<slab::Scratch> one_block(std::in_place, *stream, budget);
  const ExhaustedDevice exhausted;
  read.run_and_check();
  CHECK(read.report.decode == H5SLAB_DECODE_HOST);
  CHECK(read.report.chunks_decoded_on_device == 0);

  read.options.decode = H5SLAB_DECODE_DEVICE;
  require_error(H5SLAB_ERROR_NO_MEMORY, {"scratch memory"}, [&] { read.run_and_check(); });

  require_error(H5SLAB_ERROR_NO_MEMORY, {"device memory"},
                [&] { (void)read.open().read_values_device(0); });
  read.options.decode = H5SLAB_DECODE_AUTO;
  read.cache_nbytes = 1 << 30;
  read.run_and_check();
  CHECK(std::string(read.report.path).starts_with("fetch"));

  read.cache_nbytes = 0;
  read.options.decode = H5SLAB_DECODE_DEVICE;
  one_block.reset();
  stream->drain();
  read.run_and_check();
  CHECK(read.report.chunks_decoded_on_device == CountingRead::kChunks);
  CHECK(read.report.peak_scratch_nbytes == 16 * kMiB);
}

#endif

}  // namespace test
