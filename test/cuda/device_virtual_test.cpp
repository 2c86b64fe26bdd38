#include <fmt/format.h>

#include "support/device_reads.hpp"
#include "support/random_virtual.hpp"

namespace test {

TEST_CASE("random virtual datasets have libhdf5's values on the GPU", "[gpu]") {
  if (h5slab::device_count() == 0) return skip("there is no GPU");
  for_each_seed(120, [](Random& random) {
    const peer::TemporaryFolder folder;
    const std::string path = folder / "virtual.h5";
    const std::vector<int> values = write_random_virtual(random, path);
    const auto read = [&](const h5slab::Dataset& dataset, h5slab::Read how, ByteVector& buffer) {
      h5slab_read_options options = decoding_on(
          random.one_of({H5SLAB_DECODE_AUTO, H5SLAB_DECODE_HOST, H5SLAB_DECODE_DEVICE}));
      if (random.one_in(2)) options.gather = H5SLAB_GATHER_DEVICE;
      read_by_way_of_device(dataset, how, options, buffer);
    };
    check_virtual(random, open_filling(path, random.one_in(4) ? 1 << 24 : 0), values, read);
  });
}

TEST_CASE("the GPU decodes the chunks of many sources together, and names a damaged one", "[gpu]") {
  if (h5slab::device_count() == 0) return skip("there is no GPU");
  constexpr std::uint64_t kFiles = 64;
  constexpr std::uint64_t kLength = 1 << 17;
  const peer::TemporaryFolder folder;
  const auto name_of = [](std::uint64_t i) { return fmt::format("{}.h5", i); };
  const auto map_all = [&](hid_t creation) {
    const Id place = peer::make_space({kFiles * kLength});
    for (std::uint64_t i = 0; i < kFiles; ++i) {
      peer::write_all(
          peer::create_dataset(
              peer::create_file(folder / name_of(i)), "s",
              {.shape = {kLength}, .chunks = {kLength / 4}, .tweak = shuffle_and_deflate}),
          counting(kLength, static_cast<int>(i * kLength)).data());
      peer::select(place, {i * kLength}, {}, {kLength});
      ok(H5Pset_virtual(creation, place, name_of(i).c_str(), "s", peer::make_space({kLength})));
    }
  };
  peer::create_dataset(peer::create_file(folder / "main.h5"), "x",
                       {.shape = {kFiles * kLength}, .tweak = map_all});

  ByteVector found(kFiles * kLength * sizeof(int));
  const auto read = [&](h5slab_decode decode) {
    return read_by_way_of_device(h5slab::File(folder / "main.h5").dataset("x"), {},
                                 decoding_on(decode), found);
  };
  CHECK(read(H5SLAB_DECODE_AUTO).chunks_decoded_on_device == 4 * kFiles);
  CHECK(std::memcmp(found.data(), counting(kFiles * kLength).data(), found.size()) == 0);

  ByteVector bytes = load_file(folder / name_of(20));
  bytes[bytes.size() - 10] ^= 1U;
  save_file(folder / name_of(20), bytes);
  require_error(H5SLAB_ERROR_CORRUPT, {"20.h5", "chunk at"}, [&] { read(H5SLAB_DECODE_DEVICE); });
}

}  // namespace test
