// A workload of floats, read into host memory.
#pragma once

#include <algorithm>

#include "bench/harness.hpp"
#include "bench/workload.hpp"

namespace bench {

class HostRead : public Fixture {
 public:
  explicit HostRead(Workload workload) : workload_(std::move(workload)), result_(workload_.size) {}

  void poison_result() override { std::ranges::fill(result_, -1.0F); }
  std::size_t digest_result() override { return digest_of(result_); }

  std::span<float> result() { return result_; }

  void with_h5slab() { on_threads(0); }
  void on_threads(int threads) {
    const auto type = h5slab::Type::of<float>();
    auto options = h5slab::defaults<h5slab_read_options>();
    options.threads = threads;
    workload_.with_h5slab([&](const h5slab::Dataset& x, const h5slab::Space& space) {
      x.read(result_.data(), result_.size() * sizeof(float),
             {.memory_type = &type, .file_space = &space, .options = &options});
    });
  }
  void with_libhdf5_flat() {
    workload_.read_with_libhdf5({workload_.size}, H5T_NATIVE_FLOAT, result_.data());
  }
  void with_libhdf5_shaped() {
    workload_.read_with_libhdf5(workload_.slabs[0].count, H5T_NATIVE_FLOAT, result_.data());
  }

 private:
  Workload workload_;
  std::vector<float> result_;
};

}  // namespace bench
