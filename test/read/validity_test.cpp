#include <algorithm>

#include "support/validity_checks.hpp"

namespace test {

TEST_CASE("the validity mask is clear for unwritten chunks and for the fill value") {
  for_each_seed(60, [](Random& random) { check_random_validity(random, read_on_host); });
  check_validity_of_special_values(read_on_host);
}

TEST_CASE("threads whose chunks share words of the validity mask lose no bit", "[threads]") {
  constexpr std::uint64_t kRows = 20000;
  constexpr std::uint64_t kColumns = 32;
  const int fill = 7;
  std::vector<int> values(kRows * kColumns, fill);
  for (std::uint64_t row = 0; row < kRows; ++row) values[row * kColumns + row % kColumns] = 1;
  const Sample sample([&](hid_t file) {
    const auto tweak = [&](hid_t creation) {
      ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill));
    };
    peer::write_all(
        peer::create_dataset(file, "x",
                             {.shape = {kRows, kColumns}, .chunks = {kRows, 1}, .tweak = tweak}),
        values.data());
  });
  auto report = h5slab::defaults<h5slab_read_report>();
  auto options = h5slab::defaults<h5slab_read_options>();
  options.threads = 4;
  options.report = &report;
  std::vector<std::uint32_t> mask(kRows);
  sample.open().read(values.data(), values.size() * sizeof(int),
                     {.options = &options, .validity = mask});
  CHECK(report.threads == 4);
  std::uint64_t row = 0;
  CHECK(std::ranges::all_of(mask,
                            [&](std::uint32_t word) { return word == 1U << row++ % kColumns; }));
}

TEST_CASE("a validity mask that is too short is found before anything is written") {
  const Sample sample({.shape = {33}});
  std::vector<int> values(33, -1);
  std::uint32_t word = 0;
  require_error(H5SLAB_ERROR_SHORT_BUFFER, {"validity mask", "8 bytes"}, [&] {
    sample.open().read(values.data(), 33 * sizeof(int), {.validity = {&word, 1}});
  });
  CHECK(values == std::vector(33, -1));
  CHECK(word == 0);
}

}  // namespace test
