// h5slab_file_check. The command's tests have more kinds of damage.

#include "support/testing.hpp"

namespace test {

TEST_CASE("a check names the chunk that libhdf5 cannot read") {
  const Sample sample({.shape = {40}, .chunks = {10}, .tweak = shuffle_and_deflate});
  std::uint64_t last_done = 0;
  std::uint64_t last_total = 1;
  const h5slab_check_report sound =
      h5slab::File(sample.path()).check_all({.progress = [&](auto done, auto total) {
        last_done = done;
        last_total = total;
      }});
  CHECK(Extents{sound.damaged, sound.unchecked, sound.objects, sound.chunks, sound.data_nbytes} ==
        Extents{0, 0, 2, 4, 160});
  CHECK(last_done == last_total);

  ByteVector bytes = load_file(sample.path());
  bytes[sample.open().find_chunk({20}).offset] ^= 0xFF;
  save_file(sample.path(), bytes);
  CHECK(H5Dread(sample.open_with_peer(), H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                counting(40).data()) < 0);
  const h5slab::File file(sample.path());
  Extents starts;
  const auto note = [&](const h5slab_finding& finding) {
    CHECK(finding.path == std::string("/x"));
    starts.insert(starts.end(), finding.chunk_start, finding.chunk_start + finding.chunk_rank);
  };
  CHECK(file.check_all({.on_finding = note}).damaged == 1);
  CHECK(starts == Extents{20});
  CHECK(file.check_all({.skips_data = true}).damaged == 0);

  auto options = h5slab::defaults<h5slab_check_options>();
  options.on_finding = [](const h5slab_finding*, void*) { return 1; };
  auto report = h5slab::defaults<h5slab_check_report>();
  CHECK(h5slab_file_check(file.get(), &options, &report) == H5SLAB_ERROR_CANCELLED);
  CHECK(h5slab_file_check(file.get(), nullptr, nullptr) == H5SLAB_ERROR_BAD_ARGUMENT);
}

TEST_CASE("a check sees what is not yet committed") {
  const peer::TemporaryFolder folder;
  const h5slab::File file(folder / "new.h5", H5SLAB_MODE_CREATE);
  const h5slab::Dataset x = file.object().create_dataset(
      "x", h5slab::Type::of<int>(), h5slab::Space({40}), {.chunk_shape = {10}});
  x.write(counting(15), &x.space().select_hyperslab({0}, {}, {15}));
  file.object().link_soft("broken", "/none");
  const h5slab_check_report report = file.check_all();
  CHECK(Extents{report.damaged, report.unchecked, report.notes, report.chunks} ==
        Extents{0, 0, 1, 2});
}

}  // namespace test
