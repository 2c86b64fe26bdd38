// Reads whose chunks are inflated in batches, among chunks that a batch does not take.

#include <algorithm>

#include "support/codec/zlib_streams.hpp"

namespace test {
namespace {

// Writes the chunks of a dataset of bytes as they are given. A mask of 1 skips the filter.
Sample sample_of_streams(const std::vector<ByteVector>& streams, const std::vector<unsigned>& masks,
                         std::size_t chunk_nbytes, std::size_t nbytes) {
  return Sample([&](hid_t file) {
    const Id x = peer::create_dataset(file, "x",
                                      {.type = H5T_NATIVE_UINT8,
                                       .shape = {nbytes},
                                       .chunks = {chunk_nbytes},
                                       .tweak = [](hid_t plist) { ok(H5Pset_deflate(plist, 4)); }});
    for (std::size_t i = 0; i < streams.size(); ++i) {
      const hsize_t start = i * chunk_nbytes;
      ok(H5Dwrite_chunk(x, H5P_DEFAULT, masks[i], &start, streams[i].size(), streams[i].data()));
    }
  });
}

ByteVector bytes_below(Random& random, std::size_t nbytes, unsigned bound) {
  ByteVector data = random.bytes(nbytes);
  for (std::uint8_t& byte : data) byte = static_cast<std::uint8_t>(byte % bound);
  return data;
}

}  // namespace

TEST_CASE("batches of chunks give the right values, with any memory and cache", "[threads]") {
  for_each_seed(20, [](Random& random) {
    // The largest chunks each have a read of their own.
    const auto chunk_nbytes = random.one_of<std::size_t>({2000, 2000, 30000, 200000});
    const std::size_t nbytes = random.between(3 * chunk_nbytes, 14 * chunk_nbytes);
    ByteVector expected;
    std::vector<ByteVector> streams;
    std::vector<unsigned> masks;
    while (expected.size() < nbytes) {
      // The last chunk is short.
      const ByteVector data = bytes_below(random, std::min(chunk_nbytes, nbytes - expected.size()),
                                          random.one_of({1U, 4U, 128U, 128U, 128U, 256U}));
      masks.push_back(data.size() == chunk_nbytes && random.one_in(10) ? 1 : 0);
      streams.push_back(masks.back() == 1 ? data : compress_with_zlib(data, 1));
      expected.insert(expected.end(), data.begin(), data.end());
    }
    const Sample sample = sample_of_streams(streams, masks, chunk_nbytes, nbytes);

    auto file_options = h5slab::defaults<h5slab_file_options>();
    if (random.one_in(2)) file_options.chunk_cache_nbytes = H5SLAB_NO_CACHE;
    const h5slab::Dataset x = h5slab::File(sample.path(), &file_options).dataset("x");
    for (int round = 0; round < 2; ++round) {
      auto options = h5slab::defaults<h5slab_read_options>();
      options.threads = random.one_of({1, 1, 3});
      if (random.one_in(2)) options.memory_nbytes = random.between(1 << 20, 4 << 20);
      ByteVector found(nbytes);
      x.read(found.data(), nbytes, {.options = &options});
      require_same(found, expected);
    }
  });
}

TEST_CASE("a damaged chunk in a batch fails the read, and is named") {
  constexpr std::size_t kChunkNbytes = 5000;
  Random random(0);
  std::vector<ByteVector> streams(
      8, compress_with_zlib(bytes_below(random, kChunkNbytes, 128), /*level=*/4));
  streams[5].back() ^= 1;
  const Sample sample =
      sample_of_streams(streams, std::vector<unsigned>(8), kChunkNbytes, 8 * kChunkNbytes);
  ByteVector found(8 * kChunkNbytes);
  require_error(H5SLAB_ERROR_CORRUPT, {"25000", "checksum"},
                [&] { sample.open().read(found.data(), found.size()); });
}

}  // namespace test
