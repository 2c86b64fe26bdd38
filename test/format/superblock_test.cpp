#include "capi/common/handles.hpp"
#include "support/testing.hpp"

namespace test {
namespace {

peer::DatasetSpec chunked() {
  return {.shape = {5000}, .chunks = {7}, .tweak = shuffle_and_deflate};
}

int version_of(const Sample& sample) {
  return h5slab::File(sample.path()).get()->now()->container().superblock().version;
}

}  // namespace

TEST_CASE("superblocks 0 to 3") {
  const Sample v0(chunked());
  const Sample v1(chunked(), peer::Format::earliest,
                  [](hid_t creation) { ok(H5Pset_istore_k(creation, 200)); });
  const Sample v2(chunked(), peer::Format::v18);
  const Sample v3({.shape = {5000}}, peer::Format::latest);
  int version = 0;
  for (const Sample* sample : {&v0, &v1, &v2, &v3}) {
    CHECK(version_of(*sample) == version++);
    CHECK(sample->open().read<int>() == counting(5000));
  }
}

TEST_CASE("a user block shifts addresses") {
  const auto format = GENERATE(peer::Format::earliest, peer::Format::v18);
  const std::uint64_t reserved = GENERATE(0, 512, 8192);
  const Sample sample(chunked(), format,
                      [&](hid_t creation) { ok(H5Pset_userblock(creation, reserved)); });
  CHECK(sample.open().read<int>() == counting(5000));

  ByteVector bytes = load_file(sample.path());  // Also when it is put before a finished file.
  bytes.insert(bytes.begin(), std::max<std::uint64_t>(reserved, 512), '#');
  save_file(sample.path(), bytes);
  CHECK(sample.open().read<int>() == counting(5000));
}

TEST_CASE("addresses and lengths of other widths") {
  const auto format = GENERATE(peer::Format::earliest, peer::Format::v18);
  for (const auto& widths : {std::pair<std::size_t, std::size_t>{4, 4}, {4, 8}, {8, 4}, {2, 2}}) {
    CAPTURE(format, widths.first, widths.second);
    const Sample sample(
        {.shape = {600}, .chunks = {7}, .max_shape = {H5S_UNLIMITED}}, format,
        [&](hid_t creation) { ok(H5Pset_sizes(creation, widths.first, widths.second)); });
    CHECK(sample.open().read<int>() == counting(600));
    CHECK(sample.open().space().info().max_shape[0] == H5SLAB_UNLIMITED);
  }
}

}  // namespace test
