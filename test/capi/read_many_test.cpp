#include "support/testing.hpp"

namespace test {

TEST_CASE("several datasets of several files are read in one call") {
  const Sample compressed({.shape = {300000}, .chunks = {5000}, .tweak = shuffle_and_deflate});
  const Sample plain({.type = H5T_IEEE_F64BE, .shape = {40, 50}});
  const h5slab::Dataset a = compressed.open();
  const h5slab::Dataset b = plain.open();
  h5slab::Space nothing = a.space();
  nothing.select_none();
  std::vector<int> from_a(300000, -1);
  std::vector<int> from_b(2000, -1);
  const h5slab::Type type(H5SLAB_INT32);
  std::vector<h5slab_read_request> requests{
      a.request(from_a.data(), from_a.size() * sizeof(int), {.memory_type = &type}),
      a.request(nullptr, 0, {.memory_type = &type, .file_space = &nothing}),
      b.request(from_b.data(), 10, {.memory_type = &type})};
  auto report = h5slab::defaults<h5slab_read_report>();
  auto options = h5slab::defaults<h5slab_read_options>();
  options.report = &report;
  options.threads = 4;
  const auto read = [&] {
    h5slab::check(h5slab_read_many(requests.data(), requests.size(), &options));
  };

  require_error(H5SLAB_ERROR_SHORT_BUFFER, {"request 2"}, read);
  CHECK(from_a[0] == -1);
  requests[2].buffer_nbytes = from_b.size() * sizeof(int);
  read();
  CHECK((from_a == counting(300000)));
  CHECK(from_b == counting(2000));
  CHECK(report.chunks_touched == 61);
  CHECK(report.returned_nbytes == 302000 * sizeof(int));
}

}  // namespace test
