// where on chunks that are resident on the GPU, beside a copy of the same bytes within it.

#include <h5slab.hpp>

#include "bench/cuda_calls.hpp"
#include "bench/data.hpp"
#include "bench/harness.hpp"

namespace bench {
namespace {

class ResidentScan final : public Fixture {
 public:
  ResidentScan() {
    auto options = h5slab::defaults<h5slab_file_options>();
    options.device_cache_nbytes = 2 * from_.nbytes();
    table_.emplace(h5slab::File(path_of(line_gzip()), &options).object("x"));
    with_h5slab();
  }

  void poison_result() override { hits_.reset(); }

  std::size_t digest_result() override {
    const h5slab_values_info& info = hits_->values.info();
    std::vector<float> values(info.count);
    if (info.location == H5SLAB_HOST) return digest_of(hits_->values.numbers<float>());
    h5slab::check(h5slab_device_copy(values.data(), info.data, info.data_nbytes));
    return digest_of(values);
  }

  void with_h5slab() { hits_ = table_->where_device(kCondition, 0); }
  void on_host() { hits_ = table_->where(kCondition); }
  void copy() {
    check(cudaMemcpy(to_.get(), from_.get(), from_.nbytes(), cudaMemcpyDeviceToDevice));
    check(cudaStreamSynchronize(nullptr));
  }

 private:
  static constexpr const char* kCondition = "x > 301";

  h5slab::DeviceBuffer from_{line_gzip().shape[0] * sizeof(float)};
  h5slab::DeviceBuffer to_{from_.nbytes()};
  std::optional<h5slab::Table> table_;
  std::optional<h5slab::Hits> hits_;
};

}  // namespace

std::vector<Case> device_query_cases() {
  return {{"GPU where, resident",
           "2 x ceiling",
           [] { return std::make_unique<ResidentScan>(); },
           {contender<ResidentScan>("h5slab", Role::ours, &ResidentScan::with_h5slab),
            contender<ResidentScan>("ceiling", Role::ceiling, &ResidentScan::copy),
            contender<ResidentScan>("host", Role::forced, &ResidentScan::on_host)}}};
}

}  // namespace bench
