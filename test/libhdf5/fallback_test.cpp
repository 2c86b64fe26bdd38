#include "support/random_dataset.hpp"

namespace test {

TEST_CASE("a filter that only libhdf5 has is undone there, among our own") {
  constexpr H5Z_filter_t kId = 40124;
  const auto reverse = [](unsigned, std::size_t, const unsigned*, std::size_t nbytes, std::size_t*,
                          void** buffer) {
    std::ranges::reverse(std::span(static_cast<std::uint8_t*>(*buffer), nbytes));
    return nbytes;
  };
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, kId, 1, 1, "reverse", nullptr, nullptr, reverse};
  ok(H5Zregister(&filter));
  const Extents shape{90, 200};
  const Sample sample({.shape = shape, .chunks = {32, 64}, .tweak = [](hid_t creation) {
                         ok(H5Pset_shuffle(creation));
                         ok(H5Pset_filter(creation, kId, 0, 0, nullptr));
                         ok(H5Pset_fletcher32(creation));
                       }});
  CHECK(std::string(sample.open().explain().path) ==
        R"(fetch > fletcher32 > filter 40124 ("reverse") in libhdf5 > copy + unshuffle)");
  for_each_seed(10, [&](Random& random) {
    require_same_read(sample, random_selection(random, shape), nullptr, number_types()[9]);
  });
}

TEST_CASE("a missing filter's error gives its name and number, and how to get it") {
  constexpr H5Z_filter_t kId = 40123;
  const auto pass_through = [](unsigned, std::size_t, const unsigned*, std::size_t nbytes,
                               std::size_t*, void**) { return nbytes; };
  const H5Z_class2_t filter{H5Z_CLASS_T_VERS, kId,     1,       1,
                            "rare\x1b",       nullptr, nullptr, pass_through};
  ok(H5Zregister(&filter));
  const Sample sample({.shape = {10}, .chunks = {5}, .tweak = [](hid_t creation) {
                         ok(H5Pset_filter(creation, kId, 0, 0, nullptr));
                       }});
  CHECK(sample.open().read<int>() == counting(10));
  ok(H5Zunregister(kId));
  require_error(H5SLAB_ERROR_UNSUPPORTED,
                {"40123", R"("rare\x1b")", "HDF5_PLUGIN_PATH", "hdf5plugin"},
                [&] { (void)sample.open().read<int>(); });
}

}  // namespace test
