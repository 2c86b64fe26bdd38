// LZ4, bitshuffle and Blosc, decoded on a GPU.

#include "support/codec/lz4_chunks.hpp"
#include "support/codec/zlib_streams.hpp"
#include "support/device_reads.hpp"
#include "support/random_dataset.hpp"

namespace test {
namespace {

// `chunk_at` gets a chunk's number, and gives its stored bytes.
Sample lz4_line(const Lz4Filter& filter, hid_t type, std::uint64_t size, std::uint64_t chunk_size,
                const std::function<ByteVector(std::uint64_t)>& chunk_at) {
  return Sample([&](hid_t file) {
    const int fill = 0;
    const auto tweak = [&](hid_t creation) {
      ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &fill));
      filter.add_to(creation);
    };
    const Id x = peer::create_dataset(
        file, "x", {.type = type, .shape = {size}, .chunks = {chunk_size}, .tweak = tweak});
    for (std::uint64_t first = 0; first < size; first += chunk_size) {
      const ByteVector stored = chunk_at(first / chunk_size);
      ok(H5Dwrite_chunk(x, H5P_DEFAULT, 0, peer::Sizes({first}), stored.size(), stored.data()));
    }
  });
}

}  // namespace

TEST_CASE("the device decodes LZ4, bitshuffle and Blosc as the host does, in any scratch",
          "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  if (!has_lz4()) return;
  std::uint64_t decoded = 0;
  for_each_seed(80, [&](Random& random) {
    const NumberType number = number_types().at(random.below(10));
    const Lz4Filter filter = Lz4Filter::any(random, H5Tget_size(number.big));
    const std::uint64_t chunk =
        random.one_in(5) ? random.between(10000, 40000) : random.skewed(3000);
    const std::uint64_t size = random.between(chunk, 8 * chunk);
    const Sample sample = lz4_line(
        filter, random.one_in(3) ? number.big : number.little, size, chunk, [&](std::uint64_t) {
          return filter.encode(random, varied_data(random, chunk * filter.element_nbytes));
        });
    for (int i = 0; i < 3; ++i) {
      const TwinSpace file = random_selection(random, {size});
      const TwinSpace memory = random_memory_selection(random, file.count());
      const h5slab::Type type(random.one_in(2) ? number.native
                                               : number_types().at(random.below(10)).native);
      auto options = decoding_on(H5SLAB_DECODE_DEVICE);
      options.scratch_nbytes = (3 * chunk * filter.element_nbytes + 300) * random.skewed(30);
      CAPTURE(filter.id, number.native, size, chunk, file.description, memory.description);

      ByteVector found(peer::product(memory.shape) * type.nbytes() + 8, 0xa5);
      ByteVector expected = found;
      std::vector<std::uint32_t> found_mask(file.count() / 32 + 1);
      std::vector<std::uint32_t> expected_mask = found_mask;
      decoded +=
          read_by_way_of_device(
              sample.open(), {&type, &memory.ours, &file.ours, nullptr, found_mask}, options, found)
              .chunks_decoded_on_device;
      read_on_host(sample.open(), {&type, &memory.ours, &file.ours, nullptr, expected_mask},
                   expected);
      require_same(found, expected);
      REQUIRE(found_mask == expected_mask);
    }
  });
  CHECK(decoded > 300);
}

// The formats have no checksum, so damage can pass as data. Then it must be the host's data.
TEST_CASE("1,500 damaged LZ4 chunks give the device an error or the host's data", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  if (!has_lz4()) return;
  constexpr std::uint64_t kChunks = 500;
  constexpr std::uint64_t kSize = 1003;
  const Lz4Filter filter{GENERATE(slab::kLz4Id, slab::kBitshuffleId, slab::kBloscId), 2};
  if (slab::find_codec(filter.as_stored()) == nullptr) return skip("built without Blosc");
  Random random(filter.id);
  const ByteVector data = varied_data(random, 2 * kSize);
  const Sample sample =
      lz4_line(filter, H5T_NATIVE_UINT16, (kChunks + 1) * kSize, kSize, [&](std::uint64_t k) {
        ByteVector stored =
            filter.encode(random, k < kChunks ? varied_data(random, 2 * kSize) : data);
        if (k < kChunks) damage(random, stored);
        if (stored.empty()) stored.push_back(0);
        return stored;
      });
  const h5slab::Dataset x = sample.open();
  std::uint64_t refused = 0;
  ByteVector found(2 * kSize);
  for (std::uint64_t first = 0; first <= kChunks * kSize; first += kSize) {
    h5slab::Space space = x.space();
    space.select_hyperslab({first}, {1}, {kSize});
    if (!device_accepts_chunk(x, first, space, found)) {
      ++refused;
      continue;
    }
    ByteVector expected(found.size());
    read_on_host(x, {.file_space = &space}, expected);
    require_same(found, expected);
  }
  CHECK(refused > kChunks / 4);
  require_same(found, data);
}

}  // namespace test
