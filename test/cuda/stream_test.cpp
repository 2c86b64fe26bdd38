#include "support/testing.hpp"

#ifdef H5SLAB_WITH_CUDA
#include <cuda_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
#include <tuple>
#endif

namespace test {

#ifndef H5SLAB_WITH_CUDA

TEST_CASE("device reads keep to the caller's stream", "[gpu]") {
  skip("built without CUDA");
}

#else

namespace {

constexpr std::size_t kCount = 400000;
constexpr std::size_t kNbytes = kCount * sizeof(int);

auto make_stream() {
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  return std::unique_ptr<CUstream_st, decltype(&cudaStreamDestroy)>(stream, cudaStreamDestroy);
}

peer::DatasetSpec compressed_line() {
  return {.shape = {kCount}, .chunks = {10000}, .tweak = shuffle_and_deflate};
}

bool holds_counting(const h5slab::DeviceBuffer& device) {
  std::vector<int> values(kCount);
  device.copy_to(values.data());
  return values == counting(kCount);
}

}  // namespace

TEST_CASE("a device read comes after the work already on its stream", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample(compressed_line());
  const h5slab::DeviceBuffer device(kNbytes);
  const auto stream = make_stream();
  auto options = h5slab::defaults<h5slab_read_options>();
  std::tie(options.decode, options.gather) =
      GENERATE(std::pair(H5SLAB_DECODE_HOST, H5SLAB_GATHER_HOST),
               std::pair(H5SLAB_DECODE_HOST, H5SLAB_GATHER_DEVICE),
               std::pair(H5SLAB_DECODE_DEVICE, H5SLAB_GATHER_DEVICE));
  sample.open().read_device(device.get(), kNbytes, stream.get(),
                            {.options = &options});  // Warms the pools.

  const auto dawdle = [](void* /*unused*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  };
  REQUIRE(cudaLaunchHostFunc(stream.get(), dawdle, nullptr) == cudaSuccess);
  REQUIRE(cudaMemsetAsync(device.get(), 0xff, kNbytes, stream.get()) == cudaSuccess);
  sample.open().read_device(device.get(), kNbytes, stream.get(), {.options = &options});
  REQUIRE(cudaStreamSynchronize(stream.get()) == cudaSuccess);
  CHECK(holds_counting(device));
}

TEST_CASE("a device read does not wait for other streams", "[gpu][unsanitized]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample(compressed_line());
  const h5slab::DeviceBuffer device(kNbytes);
  const auto stream = make_stream();
  const auto blocked = make_stream();
  auto options = h5slab::defaults<h5slab_read_options>();
  options.threads = 1;
  options.decode = GENERATE(H5SLAB_DECODE_HOST, H5SLAB_DECODE_DEVICE);
  sample.open().read_device(device.get(), kNbytes, stream.get(),
                            {.options = &options});  // Loads the kernels.

  std::atomic<bool> read_is_done = false;
  const auto wait_for_read = [](void* done) {
    for (int i = 0; i < 1000 && !*static_cast<std::atomic<bool>*>(done); ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  };
  REQUIRE(cudaLaunchHostFunc(blocked.get(), wait_for_read, &read_is_done) == cudaSuccess);
  sample.open().read_device(device.get(), kNbytes, stream.get(), {.options = &options});
  CHECK(cudaStreamQuery(blocked.get()) == cudaErrorNotReady);
  read_is_done = true;
  REQUIRE(cudaStreamSynchronize(blocked.get()) == cudaSuccess);
}

TEST_CASE("a device batch stays as it is until the work queued on it is done", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample(compressed_line());
  const h5slab::DeviceBuffer device(kNbytes);
  const auto stream = make_stream();
  const auto dawdle = [](void* /*unused*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
  };
  h5slab::Batches batches = sample.open().batches_device(kNbytes / 8, 0, stream.get());
  while (const auto batch = batches.next()) {
    REQUIRE(cudaLaunchHostFunc(stream.get(), dawdle, nullptr) == cudaSuccess);
    REQUIRE(cudaMemcpyAsync(static_cast<int*>(device.get()) + batch->first, batch->data,
                            batch->data_nbytes, cudaMemcpyDefault, stream.get()) == cudaSuccess);
  }
  CHECK(cudaStreamQuery(stream.get()) == cudaSuccess);
  CHECK(holds_counting(device));
}

TEST_CASE("threads decode on the device side by side, each on its own stream", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr int kThreads = 8;
  constexpr int kRounds = 5;
  const Sample sample(compressed_line());
  const h5slab::Dataset x = sample.open();
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int t = 0; t < kThreads; ++t) {
    threads.emplace_back([&, t, stream = make_stream()] {
      const h5slab::DeviceBuffer device(kNbytes);
      auto report = h5slab::defaults<h5slab_read_report>();
      auto options = h5slab::defaults<h5slab_read_options>();
      options.decode = H5SLAB_DECODE_DEVICE;
      options.scratch_nbytes = (t + 1) * 200000;
      options.report = &report;
      for (int round = 0; round < kRounds; ++round) {
        cudaMemsetAsync(device.get(), 0xff, kNbytes, stream.get());
        x.read_device(device.get(), kNbytes, stream.get(), {.options = &options});
        if (holds_counting(device) && report.chunks_decoded_on_device == report.chunks_total &&
            report.peak_scratch_nbytes <= options.scratch_nbytes) {
          ++right;
        }
      }
    });
  }
  threads.clear();
  CHECK(right == kThreads * kRounds);
}

TEST_CASE("after a cancelled read, nothing still writes to the buffer", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample(compressed_line());
  const h5slab::DeviceBuffer device(kNbytes);
  const auto stream = make_stream();
  auto options = h5slab::defaults<h5slab_read_options>();
  options.decode = GENERATE(H5SLAB_DECODE_HOST, H5SLAB_DECODE_DEVICE);
  options.threads = 1;  // So the callback sees the read half done.
  options.scratch_nbytes = 200000;
  options.progress = [](std::uint64_t done, std::uint64_t /*total*/, void* /*context*/) {
    return done > 0 ? 1 : 0;
  };
  require_error(H5SLAB_ERROR_CANCELLED, {}, [&] {
    sample.open().read_device(device.get(), kNbytes, stream.get(), {.options = &options});
  });
  REQUIRE(cudaMemsetAsync(device.get(), 0xff, kNbytes, stream.get()) == cudaSuccess);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  std::vector<int> values(kCount);
  device.copy_to(values.data());
  CHECK(std::ranges::count(values, -1) == kCount);

  options.progress = nullptr;
  sample.open().read_device(device.get(), kNbytes, stream.get(), {.options = &options});
  CHECK(holds_counting(device));
}

TEST_CASE("a capturing stream is refused, and managed memory is taken", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample(compressed_line());
  const auto stream = make_stream();
  void* managed = nullptr;
  REQUIRE(cudaMallocManaged(&managed, kNbytes) == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"capturing"},
                [&] { sample.open().read_device(managed, kNbytes, stream.get()); });
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess);
  cudaGraphDestroy(graph);

  sample.open().read_device(managed, kNbytes, stream.get());
  CHECK(std::memcmp(managed, counting(kCount).data(), kNbytes) == 0);
  CHECK(cudaFree(managed) == cudaSuccess);
}

#endif

}  // namespace test
