// The library inside a program that uses CUDA itself: its contexts, graph captures, peers and
// queued work. These tests also run on the GPUs of simulated/.

#include "support/testing.hpp"

#ifdef H5SLAB_WITH_CUDA
#include <array>
#include <chrono>
#include <future>
#include <map>
#include <optional>
#include <thread>

#include "capi/common/arrow_export.hpp"
#include "cuda/device_scope.hpp"
#include "cuda/driver.hpp"
#include "cuda/runtime.hpp"
#include "device/memory.hpp"
#include "support/random_strings.hpp"
#endif

namespace test {

#ifndef H5SLAB_WITH_CUDA

TEST_CASE("the program keeps its contexts, captures and queued work", "[gpu]") {
  skip("built without CUDA");
}

#else

namespace {

// Enough for several workers.
constexpr std::size_t kLineLength = 4 << 20;
constexpr std::size_t kLineNbytes = kLineLength * sizeof(int);

cudaMemPool_t pool_of(const void* memory) {
  CUpointer_attribute name = CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE;
  cudaMemPool_t pool = nullptr;
  void* place = static_cast<void*>(&pool);
  REQUIRE(slab::driver().get_pointer_attributes(
              1, &name, &place, reinterpret_cast<CUdeviceptr>(memory)) == CUDA_SUCCESS);
  return pool;
}

template <class Work>
auto on_a_new_thread(const Work& work) {
  return std::async(std::launch::async, work).get();
}

CUcontext context_of_thread() {
  CUcontext context = nullptr;
  slab::driver().get_context(&context);
  return context;
}

bool has_a_context(int gpu) {
  unsigned flags = 0;
  int is_active = 0;
  REQUIRE(slab::driver().get_primary_context_state(gpu, &flags, &is_active) == CUDA_SUCCESS);
  return is_active != 0;
}

std::shared_ptr<CUstream_st> stream_on(int gpu, unsigned flags = cudaStreamNonBlocking) {
  const slab::DeviceScope scope(gpu);
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, flags) == cudaSuccess);
  return {stream, [gpu](cudaStream_t old) {
            const slab::DeviceScope owner(gpu);
            cudaStreamDestroy(old);
          }};
}

bool counts_from(std::uint64_t first, const void* on_gpu, std::size_t nbytes) {
  std::vector<int> found(nbytes / sizeof(int));
  h5slab::check(h5slab_device_copy(found.data(), on_gpu, nbytes));
  return found == counting(found.size(), static_cast<int>(first));
}

// Each kind of call that reaches a GPU. Each returns whether its result was right.
class DeviceCalls {
 public:
  explicit DeviceCalls(int gpu) : gpu_(gpu) {}

  [[nodiscard]] std::map<std::string, std::function<bool()> > all() const {
    return {{"read", [this] { return read(); }},
            {"values", [this] { return values(line_.open()); }},
            {"batches", [this] { return batches(); }},
            {"strings", [this] { return strings(); }},
            {"write", [this] { return write(); }},
#ifndef H5SLAB_SIMULATED_GPUS
            {"decoding", [this] { return values(packed_.open(), H5SLAB_DECODE_DEVICE); }},
            {"cache", [this] { return cache(); }},
            {"queries", [this] { return queries(); }},
#endif
            {"wait", [this] { return h5slab_device_synchronize(gpu_) == H5SLAB_OK; }}};
  }

 private:
  [[nodiscard]] bool read() const {
    const h5slab::DeviceBuffer buffer(kLineNbytes, gpu_);
    auto options = h5slab::defaults<h5slab_read_options>();
    options.threads = 4;
    line_.open().read_device(buffer.get(), kLineNbytes, stream_.get(), {.options = &options});
    return counts_from(0, buffer.get(), kLineNbytes);
  }

  [[nodiscard]] bool values(const h5slab::Dataset& x,
                            h5slab_decode decode = H5SLAB_DECODE_AUTO) const {
    auto options = h5slab::defaults<h5slab_read_options>();
    options.decode = decode;
    const h5slab::Values found = x.read_values_device(gpu_, {.options = &options});
    return counts_from(0, found.info().data, found.info().data_nbytes);
  }

  [[nodiscard]] bool batches() const {
    h5slab::Batches reader = line_.open().batches_device(kLineNbytes / 4, gpu_, stream_.get());
    std::uint64_t right = 0;
    while (const auto batch = reader.next()) {
      if (counts_from(batch->first, batch->data, batch->data_nbytes)) right += batch->count;
    }
    return right == kLineLength;
  }

  [[nodiscard]] bool strings() const {
    const h5slab::Values found = texts_.open().read_values_device(gpu_);
    std::string joined(found.info().data_nbytes, '?');
    h5slab::check(h5slab_device_copy(joined.data(), found.info().data, joined.size()));
    std::string expected;
    for (const std::string& text : strings_.texts) expected += text;
    return joined == expected;
  }

  [[nodiscard]] bool write() const {
    const std::vector<int> numbers = counting(100, 7);
    const h5slab::DeviceBuffer buffer(numbers.size() * sizeof(int), gpu_);
    buffer.copy_from(numbers.data());
    const h5slab::File file(written_.path(), H5SLAB_MODE_UPDATE);
    const h5slab::Dataset x = file.dataset("x");
    x.write_device(buffer.get(), buffer.nbytes(), stream_.get());
    return x.read<int>() == numbers;
  }

  [[nodiscard]] bool cache() const {
    auto options = h5slab::defaults<h5slab_file_options>();
    options.device_cache_nbytes = kLineNbytes;
    const h5slab::Dataset x = h5slab::File(packed_.path(), &options).dataset("x");
    return values(x) && values(x);  // NOLINT(misc-redundant-expression): a miss, and a hit.
  }

  [[nodiscard]] bool queries() const {
    const std::array tables{h5slab::Table(h5slab::File(packed_.path()).object("x"))};
    const h5slab::Hits hits = tables[0].where_device("x >= 1000", gpu_);
    const h5slab::Values merged = h5slab::merge_device(tables, {{"x", 0}}, gpu_);
    return counts_from(1000, hits.values.info().data, hits.values.info().data_nbytes) &&
           counts_from(0, merged.info().data, merged.info().data_nbytes);
  }

  int gpu_;
  std::shared_ptr<CUstream_st> stream_ = stream_on(gpu_);
  Sample line_{peer::DatasetSpec{.shape = {kLineLength}}};
  Sample packed_{
      peer::DatasetSpec{.shape = {100000}, .chunks = {5000}, .tweak = shuffle_and_deflate}};
  Sample written_{peer::DatasetSpec{.shape = {100}}};
  RandomStrings strings_{300, 200};
  Sample texts_ = strings_.sample({300}, {50});
};

// Returns whether the graph survived. It is captured in the global mode, as PyTorch does by
// default.
bool capture_during(const std::function<void()>& work, unsigned flags = cudaStreamNonBlocking) {
  const auto stream = stream_on(0, flags);
  REQUIRE(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK_NOTHROW(work());
  cudaGraph_t graph = nullptr;
  const bool survived = cudaStreamEndCapture(stream.get(), &graph) == cudaSuccess;
  if (graph != nullptr) cudaGraphDestroy(graph);
  cudaGetLastError();
  return survived;
}

// A copy that is queued behind a long wait, on a stream that the library does not know.
class LateCopy {
 public:
  LateCopy(int gpu, const h5slab_values_info& from) : gpu_(gpu), copy_(from.data_nbytes, gpu) {
    h5slab::check(h5slab_device_copy(expected_.data(), from.data, expected_.size()));
    const auto dawdle = [](void* /*unused*/) {
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    };
    const slab::DeviceScope scope(gpu);
    REQUIRE(cudaLaunchHostFunc(stream_.get(), dawdle, nullptr) == cudaSuccess);
    REQUIRE(cudaMemcpyAsync(copy_.get(), from.data, from.data_nbytes, cudaMemcpyDefault,
                            stream_.get()) == cudaSuccess);
  }

  [[nodiscard]] bool is_done() const {
    const slab::DeviceScope scope(gpu_, std::nothrow);
    const cudaError_t status = cudaStreamQuery(stream_.get());
    cudaGetLastError();
    return status == cudaSuccess;
  }

  void require_done_and_right() const {
    REQUIRE(is_done());
    ByteVector found(copy_.nbytes());
    copy_.copy_to(found.data());
    require_same(found, expected_);
  }

 private:
  int gpu_;
  std::shared_ptr<CUstream_st> stream_ = stream_on(gpu_);
  h5slab::DeviceBuffer copy_;
  ByteVector expected_ = ByteVector(copy_.nbytes());
};

bool has_two_peers() {
  int is_peer = 0;
  return h5slab::device_count() > 1 && cudaDeviceCanAccessPeer(&is_peer, 1, 0) == cudaSuccess &&
         is_peer != 0;
}

}  // namespace

TEST_CASE("work on another GPU makes no context on GPU 0", "[gpu]") {
  if (h5slab::device_count() < 2) return skip("it needs two GPUs");
  if (has_a_context(0)) return skip("it needs a process of its own");
  const DeviceCalls calls(1);
  for (const auto& [name, call] : calls.all()) {
    INFO(name);
    CHECK(call());
    REQUIRE_FALSE(has_a_context(0));
  }
}

TEST_CASE("a thread keeps its context or its lack of one, and its capture mode", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const DeviceCalls calls(h5slab::device_count() > 1 ? 1 : 0);
  for (const auto& named : calls.all()) {
    INFO(named.first);
    CHECK(on_a_new_thread([&] {
      int current = -1;
      return named.second() && context_of_thread() == nullptr &&
             h5slab_device_get_current(&current) == H5SLAB_OK && current == 0;
    }));
    CHECK(on_a_new_thread([&] {
      cudaSetDevice(0);
      const CUctx_st* const before = context_of_thread();
      cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
      return named.second() && context_of_thread() == before &&
             cudaThreadExchangeStreamCaptureMode(&mode) == cudaSuccess &&
             mode == cudaStreamCaptureModeGlobal;
    }));
  }
}

TEST_CASE("calls and their read-ahead spare another thread's graph capture", "[gpu][unsanitized]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const unsigned flags = GENERATE(cudaStreamNonBlocking, cudaStreamDefault);
  const DeviceCalls calls(0);
  for (const auto& named : calls.all()) {
    INFO(named.first << ", with the stream flags " << flags);
    CHECK(capture_during([&] { CHECK(on_a_new_thread(named.second)); }, flags));
  }
}

TEST_CASE("a thread that captures may close values, and may not read them", "[gpu][unsanitized]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample({.shape = {1000}});
  std::optional<h5slab::Values> values = sample.open().read_values_device(0);
  const LateCopy copy(0, values->info());
  CHECK(capture_during([&] { values.reset(); }));
  copy.require_done_and_right();

  // The graph would hold an address whose memory is soon another's.
  capture_during([&] {
    require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"capturing"},
                  [&] { std::ignore = sample.open().read_values_device(0); });
  });
}

TEST_CASE("the last to let go of values waits for the work that is queued on them",
          "[gpu][unsanitized]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample = RandomStrings(300, 200).sample({300}, {50});
  const bool is_from_batch = GENERATE(false, true);
  std::optional<h5slab::Batches> reader = sample.open().batches_device(0, 0, nullptr);
  std::optional<h5slab::Values> values = is_from_batch
                                             ? h5slab::Values::share(reader->next().value().values)
                                             : sample.open().read_values_device(0);
  reader.reset();
  ArrowSchema schema{};
  ArrowDeviceArray array{};
  h5slab::check(h5slab_values_export_arrow_device(values->get(), &schema, &array));
  schema.release(&schema);

  const LateCopy copy(0, values->info());
  values.reset();
  CHECK_FALSE(copy.is_done());
  array.array.release(&array.array);
  copy.require_done_and_right();
}

TEST_CASE("batches wait for their own stream alone", "[gpu][unsanitized]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample = RandomStrings(300, 200).sample({300}, {50});
  const h5slab::Values other = sample.open().read_values_device(0);
  const auto stream = stream_on(0);
  const LateCopy copy(0, other.info());
  std::uint64_t count = 0;
  for (auto reader = sample.open().batches_device(4000, 0, stream.get());
       const auto batch = reader.next();) {
    count += h5slab::Values::share(batch->values).size();
  }
  CHECK(count == 300);
  CHECK_FALSE(copy.is_done());
}

#ifdef H5SLAB_SIMULATED_GPUS
TEST_CASE("only a reduction's largest cell adds to the memory that stays taken", "[gpu]") {
  const auto kept_mib_after = [](auto allocate, std::size_t mib) {
    auto* const pool = pool_of(allocate(0, mib << 20).get());
    std::uint64_t nbytes = 0;
    REQUIRE(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &nbytes) == cudaSuccess);
    return nbytes >> 20;
  };
  CHECK(kept_mib_after(slab::allocate_pooled, 8) == 1280);
  CHECK(kept_mib_after(slab::allocate_for_cell, 8) == 1288);
  CHECK(kept_mib_after(slab::allocate_for_cell, 2) == 1288);
  CHECK(kept_mib_after(slab::allocate_for_cache, 16) == 1288);
  CHECK(kept_mib_after(slab::allocate_for_cell, 1100) == 2304);
}
#endif

TEST_CASE("a peer GPU can reach values, and its work on them is waited for", "[gpu]") {
  if (!has_two_peers()) return skip("it needs two GPUs that are peers");
  std::optional<h5slab::Values> values = Sample({.shape = {1000}}).open().read_values_device(0);
  auto* const pool = pool_of(values->info().data);
  cudaMemLocation peer{cudaMemLocationTypeDevice, 1};
  cudaMemAccessFlags access = cudaMemAccessFlagsProtNone;
  REQUIRE(cudaMemPoolGetAccess(&access, pool, &peer) == cudaSuccess);
  CHECK(access == cudaMemAccessFlagsProtReadWrite);

  const slab::DeviceScope on_peer(1);
  REQUIRE(cudaDeviceEnablePeerAccess(0, 0) == cudaSuccess);
  const LateCopy copy(1, values->info());
  values.reset();
  copy.require_done_and_right();
}

#endif

}  // namespace test
