// A large write from device memory comes to the host in parts.

#include "support/testing.hpp"

namespace test {

TEST_CASE("a write from device memory in several parts stores every element", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Extents shape{12, 150, 700};
  const Extents chunks =
      GENERATE(Extents{}, Extents{1, 50, 700}, Extents{12, 16, 64}, Extents{5, 150, 9});
  auto options = h5slab::defaults<h5slab_write_options>();
  options.memory_nbytes = GENERATE(100'000, 2 << 20, 64 << 20);
  CAPTURE(chunks, options.memory_nbytes);
  const std::vector<int> values = counting(peer::product(shape), 7);
  const h5slab::DeviceBuffer on_device(values.size() * sizeof(int));
  on_device.copy_from(values.data());

  const Sample sample({.shape = shape, .chunks = chunks});
  h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  file.dataset("x").write_device(on_device.get(), values.size() * sizeof(int), nullptr,
                                 {.options = &options});
  file.close();
  std::vector<int> found(values.size());
  ok(H5Dread(sample.open_with_peer(), H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()));
  CHECK((found == values));
}

}  // namespace test
