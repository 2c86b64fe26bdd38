// Reads into device memory. Beside those of 4 GiB runs a ceiling: a bare loop over a ready list of
// chunk addresses on every core, or a bare kernel.

#include <libdeflate.h>

#include <array>
#include <atomic>
#include <optional>

#include "bench/data.hpp"
#include "bench/device/cuda_calls.hpp"
#include "bench/harness.hpp"
#include "bench/stored_chunks.hpp"
#include "bench/workload.hpp"

namespace bench {
namespace {

constexpr std::size_t kChunkNbytes = 1 << 20;

// What one thread of a bare loop needs.
struct BareThread {
  static constexpr std::size_t kBuffers = 4;

  BareThread() {
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMallocHost(&pinned, kBuffers * kChunkNbytes));
    for (cudaEvent_t& event : sent) check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  }
  BareThread(const BareThread&) = delete;
  BareThread& operator=(const BareThread&) = delete;
  ~BareThread() {
    for (cudaEvent_t event : sent) cudaEventDestroy(event);
    cudaFreeHost(pinned);
    cudaStreamDestroy(stream);
    libdeflate_free_decompressor(decompressor);
  }

  [[nodiscard]] char* buffer(std::size_t i) const {
    return static_cast<char*>(pinned) + i * kChunkNbytes;
  }

  cudaStream_t stream = nullptr;
  void* pinned = nullptr;
  std::array<cudaEvent_t, kBuffers> sent{};
  std::size_t turn = 0;
  libdeflate_decompressor* decompressor = libdeflate_alloc_decompressor();
};

// What a case forces.
struct Sites {
  h5slab_decode decode = H5SLAB_DECODE_AUTO;
  h5slab_gather gather = H5SLAB_GATHER_AUTO;
  std::size_t scratch_nbytes = 0;
};

class DeviceRead final : public Fixture {
 public:
  DeviceRead(const DataFile& data, std::uint64_t stride, Sites sites)
      : workload_(strided(path_of(data), data.shape, {0}, {stride})),
        sites_(sites),
        result_(data.shape[0] * sizeof(float)),
        chunks_(workload_.path),
        threads_(core_count()) {}

  void poison_result() override {
    check(cudaMemset(result_.get(), 0xff, result_.nbytes()));
    check(cudaDeviceSynchronize());
  }
  std::size_t digest_result() override {
    check(cudaMemcpy(on_host_.data(), result_.get(), nbytes(), cudaMemcpyDefault));
    return digest_of(on_host_);
  }

  void with_h5slab() { decoding_on(sites_.decode); }

  void decoding_on(h5slab_decode decode) {
    auto options = h5slab::defaults<h5slab_read_options>();
    options.decode = decode;
    options.scratch_nbytes = sites_.scratch_nbytes;
    options.gather = sites_.gather;
    workload_.with_h5slab([&](const h5slab::Dataset& x, const h5slab::Space& space) {
      x.read_device(result_.get(), nbytes(), threads_[0].stream,
                    {.file_space = &space, .options = &options});
    });
  }

  // The file stays open, and the first call loads its chunks.
  void from_resident_chunks() {
    if (!resident_) {
      auto options = h5slab::defaults<h5slab_file_options>();
      options.device_cache_nbytes = result_.nbytes();
      resident_ = h5slab::File(workload_.path, &options).dataset(workload_.dataset);
      from_resident_chunks();
      poison_result();
    }
    const Workload::Slab& slab = workload_.slabs[0];
    resident_->read_device(
        result_.get(), nbytes(), threads_[0].stream,
        {.file_space = &resident_->space().select_hyperslab(slab.start, slab.stride, slab.count)});
  }

  void flat_kernel() {
    if (!flat_) {
      flat_.emplace(result_.nbytes());
      h5slab::File(workload_.path)
          .dataset(workload_.dataset)
          .read_device(flat_->get(), flat_->nbytes(), nullptr);
    }
    launch_flat_stride(static_cast<const float*>(flat_->get()), workload_.slabs[0].stride[0],
                       static_cast<float*>(result_.get()), workload_.size, threads_[0].stream);
    check(cudaStreamSynchronize(threads_[0].stream));
  }

  void with_libhdf5() {
    workload_.read_with_libhdf5({workload_.size}, H5T_NATIVE_FLOAT, on_host_.data());
    check(cudaMemcpy(result_.get(), on_host_.data(), nbytes(), cudaMemcpyDefault));
  }

  void only_pread() {
    for_each_chunk(
        [&](BareThread& thread, std::size_t k) { return chunks_.fetch(k, thread.buffer(0)); });
  }

  void pread_and_send() {
    for_each_chunk([&](BareThread& thread, std::size_t k) {
      const std::size_t turn = thread.turn++ % BareThread::kBuffers;
      return cudaEventSynchronize(thread.sent[turn]) == cudaSuccess &&
             chunks_.fetch(k, thread.buffer(turn)) &&
             cudaMemcpyAsync(static_cast<char*>(result_.get()) + k * kChunkNbytes,
                             thread.buffer(turn), chunks_[k].nbytes, cudaMemcpyHostToDevice,
                             thread.stream) == cudaSuccess &&
             cudaEventRecord(thread.sent[turn], thread.stream) == cudaSuccess;
    });
    check(cudaDeviceSynchronize());
  }

  void pread_and_inflate() {
    for_each_chunk([&](BareThread& thread, std::size_t k) {
      return chunks_.fetch(k, thread.buffer(0)) &&
             libdeflate_zlib_decompress(thread.decompressor, thread.buffer(0), chunks_[k].nbytes,
                                        thread.buffer(1), kChunkNbytes,
                                        nullptr) == LIBDEFLATE_SUCCESS;
    });
  }

 private:
  [[nodiscard]] std::size_t nbytes() const { return workload_.size * sizeof(float); }

  void for_each_chunk(const std::function<bool(BareThread&, std::size_t)>& work) {
    std::atomic<bool> failed = false;
    for_each_in_parallel(chunks_.size(), [&](int thread, std::size_t k) {
      if (!work(threads_[thread], k)) failed = true;
    });
    if (failed) throw std::runtime_error("the bare loop failed");
  }

  Workload workload_;
  Sites sites_;
  h5slab::DeviceBuffer result_;
  std::vector<float> on_host_ = std::vector<float>(workload_.size);
  StoredChunks chunks_;
  std::vector<BareThread> threads_;
  std::optional<h5slab::Dataset> resident_;
  std::optional<h5slab::DeviceBuffer> flat_;
};

Case device_case(const std::string& name, const DataFile& data, std::uint64_t stride, Sites sites,
                 void (DeviceRead::*ceiling)(),
                 void (DeviceRead::*ours)() = &DeviceRead::with_h5slab) {
  return {"GPU " + name,
          [=] { return std::make_unique<DeviceRead>(data, stride, sites); },
          {contender<DeviceRead>("h5slab", Role::ours, ours),
           contender<DeviceRead>("ceiling", Role::ceiling, ceiling),
           contender<DeviceRead>("libhdf5", Role::peer, &DeviceRead::with_libhdf5)}};
}

// The engine's choice of who decodes, beside those that can be forced.
Case choice_case(const std::string& name, const DataFile& data, std::uint64_t stride,
                 Sites sites = {}) {
  const auto forced = [](const char* side, h5slab_decode decode) {
    return contender<DeviceRead>(side, Role::forced,
                                 [decode](DeviceRead& read) { read.decoding_on(decode); });
  };
  return {"GPU 1 GiB, " + name,
          [=] { return std::make_unique<DeviceRead>(data, stride, sites); },
          {contender<DeviceRead>("h5slab", Role::ours, &DeviceRead::with_h5slab),
           forced("host", H5SLAB_DECODE_HOST), forced("device", H5SLAB_DECODE_DEVICE),
           forced("both", H5SLAB_DECODE_BOTH),
           contender<DeviceRead>("libhdf5", Role::peer, &DeviceRead::with_libhdf5)}};
}

void add_choice_cases(std::vector<Case>& cases) {
  const auto line = [](const std::string& name, const peer::Tweak& filters) {
    return DataFile{"medium_" + name, {1 << 28}, {kChunkNbytes / sizeof(float)}, false,
                    !filters,         filters};
  };
  cases.push_back(choice_case("gzip stride 10", line("gzip", {}), 10));
  cases.push_back(choice_case("gzip stride 10, little scratch", line("gzip", {}), 10,
                              {.scratch_nbytes = 128 << 20}));
  cases.push_back(choice_case(
      "scale-offset whole",
      line("scale_offset",
           [](hid_t creation) { peer::ok(H5Pset_scaleoffset(creation, H5Z_SO_FLOAT_DSCALE, 2)); }),
      1));

  // libhdf5 needs their plugins, in HDF5_PLUGIN_PATH.
  const auto add_plugin_case = [&](const std::string& name, H5Z_filter_t id,
                                   const std::vector<unsigned>& parameters, bool shuffles) {
    if (H5Zfilter_avail(id) <= 0) return;
    cases.push_back(choice_case(name + " whole",
                                line(name,
                                     [=](hid_t creation) {
                                       if (shuffles) peer::ok(H5Pset_shuffle(creation));
                                       peer::ok(H5Pset_filter(creation, id, H5Z_FLAG_MANDATORY,
                                                              parameters.size(),
                                                              parameters.data()));
                                     }),
                                1));
  };
  add_plugin_case("bitshuffle", 32008, {0, 2}, false);
  add_plugin_case("LZ4", 32004, {0}, true);
  add_plugin_case("LZ4_64KiB", 32004, {1 << 16}, true);
  add_plugin_case("Blosc", 32001, {0, 0, 0, 0, 5, 1, 1}, false);
}

}  // namespace

std::vector<Case> device_cases() {
  const DataFile raw{
      .name = "large_raw", .shape = {1 << 30}, .chunks = {kChunkNbytes / sizeof(float)}};
  const DataFile gzip{
      .name = "large_gzip", .shape = raw.shape, .chunks = raw.chunks, .is_compressed = true};
  std::vector<Case> cases{
      device_case("raw whole", raw, 1, {}, &DeviceRead::pread_and_send),
      device_case("raw stride 10", raw, 10, {}, &DeviceRead::only_pread),
      device_case("raw stride 10, device gather", raw, 10, {.gather = H5SLAB_GATHER_DEVICE},
                  &DeviceRead::pread_and_send),
      device_case("gzip stride 10, host inflate", gzip, 10, {.decode = H5SLAB_DECODE_HOST},
                  &DeviceRead::pread_and_inflate),
      device_case("gzip stride 10, inflated on the GPU", gzip, 10, {}, &DeviceRead::pread_and_send),
      device_case("resident stride 10", raw, 10, {}, &DeviceRead::flat_kernel,
                  &DeviceRead::from_resident_chunks),
  };
  add_choice_cases(cases);
  return cases;
}

}  // namespace bench
