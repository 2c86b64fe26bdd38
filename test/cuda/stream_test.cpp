#include "support/testing.hpp"

#ifdef H5SLAB_WITH_CUDA
#include <cuda_runtime_api.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <thread>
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
  options.gather = GENERATE(H5SLAB_GATHER_HOST, H5SLAB_GATHER_DEVICE);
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
