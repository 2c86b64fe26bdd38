#include "support/random_dataset.hpp"

namespace test {

TEST_CASE("random writes from device memory store what libhdf5 would", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  for_each_seed(60, [](Random& random) {
    compare_random_writes(random, [](const h5slab::Dataset& dataset, const h5slab::Write& how,
                                     const ByteVector& buffer) {
      const h5slab::DeviceBuffer on_device(buffer.size());
      on_device.copy_from(buffer.data());
      dataset.write_device(on_device.get(), buffer.size(), nullptr, how);
    });
  });
}

TEST_CASE("a write from device memory refuses a host pointer, and needs a GPU", "[gpu]") {
  const Sample sample({.shape = {4}});
  const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const std::vector<int> values(4, 9);
  const bool has_device = h5slab::device_count() > 0;
  require_error(has_device ? H5SLAB_ERROR_BAD_ARGUMENT : H5SLAB_ERROR_NO_DEVICE,
                {has_device ? "host memory" : "no device"},
                [&] { file.dataset("x").write_device(values.data(), 16, nullptr); });
  CHECK(file.dataset("x").read<int>() == counting(4));
}

}  // namespace test
