#include "support/testing.hpp"

namespace test {
namespace {

std::uint64_t address_of_chunk(const Sample& sample, std::uint64_t first_element) {
  unsigned mask = 0;
  haddr_t address = 0;
  hsize_t nbytes = 0;
  ok(H5Dget_chunk_info_by_coord(sample.open_with_peer(), peer::Sizes({first_element}), &mask,
                                &address, &nbytes));
  return address;
}

}  // namespace

TEST_CASE("a chunk's filter mask skips filters") {
  const Sample sample([](hid_t file) {
    const Id x =
        peer::create_dataset(file, "x", {.shape = {8}, .chunks = {4}, .tweak = [](hid_t creation) {
                                           ok(H5Pset_deflate(creation, 4));
                                         }});
    peer::write_box(x, {0}, {4}, counting(4).data());
    ok(H5Dwrite_chunk(x, H5P_DEFAULT, 1, peer::Sizes({4}), 16, counting(4, 4).data()));

    const Id y = peer::create_dataset(file, "y",
                                      {.shape = {2}, .chunks = {2}, .tweak = shuffle_and_deflate});
    const ByteVector only_shuffled{1, 2, 1, 0, 0, 0, 0, 0};
    ok(H5Dwrite_chunk(y, H5P_DEFAULT, 2, peer::Sizes({0}), 8, only_shuffled.data()));
  });
  CHECK(sample.open().read<int>() == counting(8));
  CHECK(sample.open("y").read<int>() == std::vector{257, 2});
}

TEST_CASE("filters come in any order, and twice") {
  const std::string pipeline =
      GENERATE("fs", "dd", "fd", "df", "ds", "ss", "sdsd", "ffd", "fsd", "dfs");
  CAPTURE(pipeline);
  const Sample sample(
      {.type = H5T_NATIVE_DOUBLE, .shape = {1000}, .chunks = {333}, .tweak = [&](hid_t creation) {
         const unsigned element_nbytes = 8;
         for (const char filter : pipeline) {
           if (filter == 'f') ok(H5Pset_fletcher32(creation));
           if (filter == 'd') ok(H5Pset_deflate(creation, 6));
           if (filter == 's') {
             ok(H5Pset_filter(creation, H5Z_FILTER_SHUFFLE, 0, 1, &element_nbytes));
           }
         }
       }});
  CHECK(sample.open().read<int>() == counting(1000));
}

TEST_CASE("Fletcher32 folds its sums as libhdf5 does") {
  for_each_seed(60, [](Random& random) {
    const std::uint64_t nbytes = random.one_in(4) ? 256 : random.skewed(400000);
    const ByteVector data = random.one_in(2)
                                ? random.bytes(nbytes)
                                : ByteVector(nbytes, random.one_of<std::uint8_t>({0, 255, 255}));
    const Sample sample([&](hid_t file) {
      peer::write_all(peer::create_dataset(file, "x",
                                           {.type = H5T_NATIVE_UINT8,
                                            .shape = {nbytes},
                                            .chunks = {nbytes},
                                            .tweak = H5Pset_fletcher32}),
                      data.data());
    });
    require_same(sample.open().read<std::uint8_t>(), data);
  });
}

TEST_CASE(
    "a damaged chunk is named, even by a read of one element, and its neighbours still read") {
  const bool deflate = GENERATE(false, true);
  const Sample sample({.shape = {3000},
                       .chunks = {1000},
                       .tweak = deflate ? peer::Tweak(shuffle_and_deflate) : H5Pset_fletcher32});
  ByteVector bytes = load_file(sample.path());
  bytes[address_of_chunk(sample, 1000) + 100] ^= 0x10U;
  save_file(sample.path(), bytes);
  const h5slab::Dataset x = sample.open();
  require_error(H5SLAB_ERROR_CORRUPT,
                {"sample.h5", "\"/x\"", "chunk at (1000)", deflate ? "deflate" : "fletcher32"},
                [&] { (void)x.read<int>(x.space().select_hyperslab({1999}, {}, {1})); });
  CHECK(x.read<int>(x.space().select_hyperslab({999}, {1001}, {2})) == std::vector{999, 2000});
}

TEST_CASE("a chunk that decodes to the wrong size is corrupt") {
  const Sample sample([](hid_t file) {
    const Id x = peer::create_dataset(file, "x",
                                      {.shape = {4}, .chunks = {4}, .tweak = shuffle_and_deflate});
    const ByteVector one_zero_deflated{0x78, 0x9c, 0x63, 0x00, 0x00, 0x00, 0x01, 0x00, 0x01};
    ok(H5Dwrite_chunk(x, H5P_DEFAULT, 0, peer::Sizes({0}), one_zero_deflated.size(),
                      one_zero_deflated.data()));
  });
  require_error(H5SLAB_ERROR_CORRUPT, {"expected 16 bytes", "found 1"},
                [&] { (void)sample.open().read<int>(); });
}

}  // namespace test
