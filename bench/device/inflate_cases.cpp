// The inflate kernel alone, from device memory to device memory. The ceiling is nvCOMP, where it is
// installed. It skips the Adler-32, which we verify.
//
// Only the first 256 MiB of a case are distinct. Later chunks repeat them, each from a copy of its
// own in device memory.

#include <algorithm>
#include <optional>
#include <random>

#ifdef H5SLAB_WITH_NVCOMP
#include <nvcomp/deflate.h>
#endif

#include <h5slab.hpp>

#include "bench/data.hpp"
#include "bench/device/cuda_calls.hpp"
#include "bench/harness.hpp"
#include "cuda/kernels/inflate_kernel.hpp"

namespace bench {
namespace {

using slab::Byte;
using slab::InflateJob;

constexpr std::size_t kKiB = 1 << 10;
constexpr std::size_t kMiB = 1 << 20;
constexpr std::size_t kDistinctNbytes = 256 * kMiB;

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t count) : memory_(std::max<std::size_t>(count, 1) * sizeof(T)) {}
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) {
    memory_.copy_from(static_cast<const void*>(values.data()));
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::vector<T> on_host() const {
    std::vector<T> values(memory_.nbytes() / sizeof(T));
    memory_.copy_to(values.data());
    return values;
  }

 private:
  h5slab::DeviceBuffer memory_;
};

// Gives the bytes that deflate sees, for a chunk of `count` 4-byte elements from element `first`.
using MakeChunk = ByteVector (*)(std::uint64_t first, std::size_t count);

ByteVector shuffled_floats(std::uint64_t first, std::size_t count) {
  std::vector<float> values(count);
  generate_values(first, values);
  return shuffled(values);
}

template <auto kValueAt>
ByteVector integers(std::uint64_t first, std::size_t count) {
  std::mt19937_64 noise(first);
  ByteVector bytes(4 * count);
  for (std::size_t i = 0; i < count; ++i) {
    slab::store(&bytes[4 * i], static_cast<std::uint32_t>(kValueAt(first + i, noise())));
  }
  return bytes;
}

std::uint64_t noisy_ramp(std::uint64_t i, std::uint64_t noise) {
  return 3 * i + noise % 1000;
}
std::uint64_t long_runs(std::uint64_t i, std::uint64_t /*noise*/) {
  return i / 3000;
}
std::uint64_t pure_noise(std::uint64_t /*i*/, std::uint64_t noise) {
  return noise;
}

// Compressed chunks in device memory, and room for what they decode to.
class DeviceChunks {
 public:
  DeviceChunks(MakeChunk make_chunk, std::size_t count, std::size_t chunk_nbytes)
      : plain_(std::min(count, kDistinctNbytes / chunk_nbytes)), out_(count * chunk_nbytes) {
    std::vector<ByteVector> streams(plain_.size());
    for_each_in_parallel(plain_.size(), [&](int /*thread*/, std::size_t k) {
      plain_[k] = make_chunk(k * chunk_nbytes / 4, chunk_nbytes / 4);
      streams[k] = deflated(plain_[k]);
    });
    ByteVector packed;
    std::vector<std::size_t> offsets;
    for (const ByteVector& stream : streams) {
      packed.resize(packed.size() + 2);  // nvCOMP wants what follows zlib's header aligned.
      offsets.push_back(packed.size());
      packed.insert(packed.end(), stream.begin(), stream.end());
      packed.resize((packed.size() + 3) / 4 * 4);
    }

    in_.emplace((count + plain_.size() - 1) / plain_.size() * packed.size());
    for (std::size_t k = 0; k < count; ++k) {
      Byte* const copy = in_->data() + k / plain_.size() * packed.size();
      const std::size_t own = k % plain_.size();
      if (own == 0) check(cudaMemcpy(copy, packed.data(), packed.size(), cudaMemcpyDefault));
      jobs_.push_back({copy + offsets[own], out_.data() + k * chunk_nbytes,
                       static_cast<std::uint32_t>(streams[own].size()),
                       static_cast<std::uint32_t>(chunk_nbytes), false});
    }
  }

  [[nodiscard]] const std::vector<InflateJob>& jobs() const { return jobs_; }

  void poison_output() const {
    check(cudaMemset(out_.data(), 0xff, jobs_.size() * plain_[0].size()));
    check(cudaDeviceSynchronize());
  }

  void require_right_output() const {
    ByteVector found(plain_[0].size());
    for (std::size_t k = 0; k < jobs_.size(); ++k) {
      check(cudaMemcpy(found.data(), jobs_[k].out, found.size(), cudaMemcpyDefault));
      if (found != plain_[k % plain_.size()]) throw std::runtime_error("a chunk came out wrong");
    }
  }

 private:
  std::vector<ByteVector> plain_;
  std::optional<DeviceArray<Byte>> in_;
  DeviceArray<Byte> out_;
  std::vector<InflateJob> jobs_;
};

#ifdef H5SLAB_WITH_NVCOMP

// The same jobs as nvCOMP takes them: without zlib's 2 bytes before and 4 after.
class NvcompBatch {
 public:
  explicit NvcompBatch(const std::vector<InflateJob>& jobs)
      : count_(jobs.size()),
        in_(column<const void*>(jobs, [](const InflateJob& job) { return job.in + 2; })),
        in_nbytes_(column<std::size_t>(jobs, [](const auto& job) { return job.in_nbytes - 6; })),
        out_(column<void*>(jobs, &InflateJob::out)),
        out_nbytes_(column<std::size_t>(jobs, &InflateJob::out_nbytes)),
        scratch_nbytes_(scratch_nbytes_for(jobs)) {}

  void inflate() const {
    require_nvcomp(nvcompBatchedDeflateDecompressAsync(
        in_.data(), in_nbytes_.data(), out_nbytes_.data(), found_nbytes_.data(), count_,
        scratch_.data(), scratch_nbytes_, out_.data(), nvcompBatchedDeflateDecompressDefaultOpts,
        statuses_.data(), nullptr));
    check(cudaDeviceSynchronize());
  }

 private:
  static void require_nvcomp(nvcompStatus_t status) {
    if (status != nvcompSuccess) throw std::runtime_error("nvCOMP failed");
  }

  template <class T, class Field>
  static std::vector<T> column(const std::vector<InflateJob>& jobs, Field field) {
    std::vector<T> values(jobs.size());
    std::ranges::transform(jobs, values.begin(), field);
    return values;
  }

  static std::size_t scratch_nbytes_for(const std::vector<InflateJob>& jobs) {
    std::size_t nbytes = 0;
    require_nvcomp(nvcompBatchedDeflateDecompressGetTempSizeAsync(
        jobs.size(), jobs[0].out_nbytes, nvcompBatchedDeflateDecompressDefaultOpts, &nbytes,
        jobs.size() * jobs[0].out_nbytes));
    return nbytes;
  }

  std::size_t count_;
  DeviceArray<const void*> in_;
  DeviceArray<std::size_t> in_nbytes_;
  DeviceArray<void*> out_;
  DeviceArray<std::size_t> out_nbytes_;
  std::size_t scratch_nbytes_;
  DeviceArray<Byte> scratch_{scratch_nbytes_};
  DeviceArray<std::size_t> found_nbytes_{count_};
  DeviceArray<nvcompStatus_t> statuses_{count_};
};

#endif

class KernelAlone final : public Fixture {
 public:
  KernelAlone(MakeChunk make_chunk, std::size_t count, std::size_t chunk_nbytes)
      : chunks_(make_chunk, count, chunk_nbytes), jobs_(chunks_.jobs()), statuses_(count) {
#ifdef H5SLAB_WITH_NVCOMP
    with_nvcomp();  // The harness does not check a ceiling's result.
    chunks_.require_right_output();
#endif
  }

  void poison_result() override { chunks_.poison_output(); }

  // There is no peer to agree with, so this compares with the original data.
  std::size_t digest_result() override {
    for (const slab::InflateStatus status : statuses_.on_host()) {
      if (status != slab::InflateStatus::ok) throw std::runtime_error("a chunk was refused");
    }
    chunks_.require_right_output();
    return 0;
  }

  void with_h5slab() const {
    check(slab::launch_inflate(jobs_.data(), statuses_.data(),
                               static_cast<std::uint32_t>(chunks_.jobs().size()), nullptr));
    check(cudaDeviceSynchronize());
  }

#ifdef H5SLAB_WITH_NVCOMP
  void with_nvcomp() const { nvcomp_.inflate(); }
#endif

 private:
  DeviceChunks chunks_;
  DeviceArray<InflateJob> jobs_;
  DeviceArray<slab::InflateStatus> statuses_;
#ifdef H5SLAB_WITH_NVCOMP
  NvcompBatch nvcomp_{chunks_.jobs()};
#endif
};

Case kernel_case(const std::string& name, MakeChunk make_chunk, std::size_t count,
                 std::size_t chunk_nbytes) {
  Case result{"inflate kernel alone, " + name,
              [=] { return std::make_unique<KernelAlone>(make_chunk, count, chunk_nbytes); },
              {contender<KernelAlone>("h5slab", Role::ours, &KernelAlone::with_h5slab)}};
#ifdef H5SLAB_WITH_NVCOMP
  result.contenders.push_back(
      contender<KernelAlone>("nvCOMP", Role::ceiling, &KernelAlone::with_nvcomp));
#endif
  return result;
}

}  // namespace

std::vector<Case> inflate_cases() {
  return {
      kernel_case("1 MiB", shuffled_floats, 4096, kMiB),
      kernel_case("256 KiB", shuffled_floats, 16384, 256 * kKiB),
      kernel_case("64 KiB", shuffled_floats, 65536, 64 * kKiB),
      kernel_case("256 chunks", shuffled_floats, 256, kMiB),
      kernel_case("1 chunk", shuffled_floats, 1, kMiB),
      kernel_case("integers", integers<noisy_ramp>, 4096, kMiB),
      kernel_case("long runs", integers<long_runs>, 4096, kMiB),
      kernel_case("noise", integers<pure_noise>, 4096, kMiB),
  };
}

}  // namespace bench
