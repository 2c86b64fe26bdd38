#include "support/device_reads.hpp"
#include "support/validity_checks.hpp"

namespace test {

TEST_CASE("the validity mask on the device is the host's, whoever decodes and gathers", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  auto options = decoding_on(H5SLAB_DECODE_HOST);
  SECTION("the host gathers") {
    options.gather = H5SLAB_GATHER_HOST;
  }
  SECTION("the device gathers") {
    options.gather = H5SLAB_GATHER_DEVICE;
  }
  SECTION("the device decodes") {
    options.decode = H5SLAB_DECODE_DEVICE;
  }
  const Reader read = [&](const h5slab::Dataset& dataset, const h5slab::Read& how,
                          ByteVector& buffer) {
    read_by_way_of_device(dataset, how, options, buffer);
  };
  for_each_seed(60, [&](Random& random) { check_random_validity(random, read); });
  check_validity_of_special_values(read);
}

TEST_CASE("a validity mask in host memory is refused in a device read", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample({.shape = {8}});
  const h5slab::DeviceBuffer device(32);
  std::uint32_t word = 0;
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"validity mask", "host memory"}, [&] {
    sample.open().read_device(device.get(), 32, nullptr, {.validity = {&word, 1}});
  });
}

}  // namespace test
