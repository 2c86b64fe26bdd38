// where on chunks that are resident on the GPU, beside a copy of the same bytes within it.
//
// A copy moves each byte twice, and a scan once. So a scan that takes as long as the copy has half
// the card's copy bandwidth.

#include <h5slab.hpp>

#include "bench/data.hpp"
#include "bench/device/cuda_calls.hpp"
#include "bench/harness.hpp"

namespace bench {
namespace {

// The file of the other GPU cases: 4 GiB in chunks of 1 MiB.
DataFile scanned_file() {
  return {.name = "large_raw", .shape = {1 << 30}, .chunks = {1 << 18}};
}

class ResidentScan final : public Fixture {
 public:
  ResidentScan() {
    auto options = h5slab::defaults<h5slab_file_options>();
    options.device_cache_nbytes = from_.nbytes();
    table_.emplace(h5slab::File(path_of(scanned_file()), &options).object("x"));
    with_h5slab();  // Makes the chunks resident.
  }

  void prepare() override { hits_.reset(); }

  void poison_result() override { hits_.reset(); }

  std::size_t digest_result() override {
    return digest_of_bytes(hits_->indices) ^ digest_of_bytes(hits_->values);
  }

  void with_h5slab() { hits_ = table_->where_device(kCondition, 0); }
  void on_host() { hits_ = table_->where(kCondition); }
  void copy() {
    check(cudaMemcpyAsync(to_.get(), from_.get(), from_.nbytes(), cudaMemcpyDeviceToDevice,
                          stream_.get()));
    check(cudaStreamSynchronize(stream_.get()));
  }

 private:
  static constexpr const char* kCondition = "x > 301";  // About 0.1% are hits.

  static std::size_t digest_of_bytes(const h5slab::Values& values) {
    const h5slab_values_info& info = values.info();
    std::vector<float> words(info.data_nbytes / sizeof(float));
    check(cudaMemcpy(words.data(), info.data, info.data_nbytes, cudaMemcpyDefault));
    return digest_of(words);
  }

  h5slab::DeviceBuffer from_{scanned_file().shape[0] * sizeof(float)};
  h5slab::DeviceBuffer to_{from_.nbytes()};
  Stream stream_ = make_stream();
  std::optional<h5slab::Table> table_;
  std::optional<h5slab::Hits> hits_;
};

}  // namespace

std::vector<Case> device_query_cases() {
  return {{"GPU where, resident",
           [] { return std::make_unique<ResidentScan>(); },
           {contender<ResidentScan>("h5slab", Role::ours, &ResidentScan::with_h5slab),
            contender<ResidentScan>("ceiling", Role::ceiling, &ResidentScan::copy),
            contender<ResidentScan>("host", Role::forced, &ResidentScan::on_host)}}};
}

}  // namespace bench
