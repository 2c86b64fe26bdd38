// Decoding on the GPU while the host reads on. These tests also run on the GPUs of simulated/, so
// their reads convert nothing.

#include <algorithm>

#include "support/codec/lz4_chunks.hpp"
#include "support/device_reads.hpp"

namespace test {
namespace {

// Counts from 0, in chunks of deflate with or without shuffle, or of a filter that uses LZ4.
Sample counting_in_chunks(Random& random, std::uint64_t size, std::uint64_t chunk_size) {
  const Lz4Filter filter = Lz4Filter::any(random, sizeof(int));
  if (random.one_in(2) || slab::find_codec(filter.as_stored()) == nullptr) {
    const bool shuffles = !random.one_in(3);
    return Sample({.shape = {size}, .chunks = {chunk_size}, .tweak = [&](hid_t creation) {
                     if (shuffles) ok(H5Pset_shuffle(creation));
                     ok(H5Pset_deflate(creation, 1));
                   }});
  }
  return Sample([&](hid_t file) {
    const auto tweak = [&](hid_t creation) { filter.add_to(creation); };
    const Id x =
        peer::create_dataset(file, "x", {.shape = {size}, .chunks = {chunk_size}, .tweak = tweak});
    ByteVector plain(chunk_size * sizeof(int));
    for (std::uint64_t first = 0; first < size; first += chunk_size) {
      std::memcpy(plain.data(), counting(chunk_size, static_cast<int>(first)).data(), plain.size());
      const ByteVector stored = filter.encode(random, plain);
      ok(H5Dwrite_chunk(x, H5P_DEFAULT, 0, peer::Sizes({first}), stored.size(), stored.data()));
    }
  });
}

void require_counting(const ByteVector& found, std::uint64_t first, std::uint64_t stride) {
  ByteVector expected(found.size());
  for (std::size_t i = 0; i < found.size() / sizeof(int); ++i) {
    const auto value = static_cast<int>(first + i * stride);
    std::memcpy(&expected[i * sizeof value], &value, sizeof value);
  }
  require_same(found, expected);
}

}  // namespace

TEST_CASE("chunks in flight keep their values, whole or strided, in any scratch", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  std::uint64_t decoded = 0;
  for_each_seed(40, [&](Random& random) {
    const std::uint64_t chunk_size = random.skewed(400) * (random.one_in(4) ? 1 : 4);
    const std::uint64_t size = chunk_size * random.between(1, 300) + random.below(chunk_size);
    const Sample sample = counting_in_chunks(random, size, chunk_size);
    const h5slab::Dataset x = with_device_cache(sample.open(), 0);
    for (int i = 0; i < 3; ++i) {
      const std::uint64_t start = random.one_in(2) ? 0 : random.below(chunk_size);
      const std::uint64_t stride = random.one_in(2) ? 1 : random.skewed(10);
      const std::uint64_t count = (size - start + stride - 1) / stride;
      auto options = decoding_on(H5SLAB_DECODE_DEVICE);
      options.threads = random.one_of({1, 3});
      options.scratch_nbytes = (12 * chunk_size + 300) * random.skewed(200);
      CAPTURE(chunk_size, size, start, stride, options.threads, options.scratch_nbytes);
      ByteVector found(count * sizeof(int), 0xa5);
      const h5slab_read_report report = read_by_way_of_device(
          x, {.file_space = &x.space().select_hyperslab({start}, {stride}, {count})}, options,
          found);
      require_counting(found, start, stride);
      decoded += report.chunks_decoded_on_device;
      REQUIRE(report.peak_scratch_nbytes <= options.scratch_nbytes);
    }
  });
  CHECK(decoded > 5000);
}

TEST_CASE("one worker keeps more launches in flight than it has streams", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::uint64_t kSize = 12 * 1000 * 16;
  const Sample sample({.shape = {kSize}, .chunks = {16}, .tweak = shuffle_and_deflate});
  const h5slab::Dataset x = with_device_cache(sample.open(), 0);
  auto options = decoding_on(H5SLAB_DECODE_DEVICE);
  options.threads = 1;
  const std::uint64_t stride = GENERATE(1, 3);
  ByteVector found(kSize / stride * sizeof(int));
  read_by_way_of_device(
      x, {.file_space = &x.space().select_hyperslab({0}, {stride}, {kSize / stride})}, options,
      found);
  require_counting(found, 0, stride);
}

TEST_CASE("overlapping batches come in order, within the limits", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  for_each_seed(20, [](Random& random) {
    const std::uint64_t chunk_size = 4 * random.between(50, 500);
    const std::uint64_t size = chunk_size * random.between(1, 100);
    const Sample sample = counting_in_chunks(random, size, chunk_size);
    auto options = decoding_on(H5SLAB_DECODE_DEVICE);
    options.staging_nbytes = random.one_of({2, 16}) << 20;  // Half of the first is too little.
    options.scratch_nbytes = (12 * chunk_size + 300) * random.skewed(50);
    const std::size_t batch_nbytes = sizeof(int) * size / random.skewed(12);
    const std::uint64_t wanted = random.one_in(4) ? random.below(size) : size;
    CAPTURE(chunk_size, size, batch_nbytes, options.staging_nbytes, options.scratch_nbytes);
    h5slab::reset_device_peaks();
    {
      h5slab::Batches batches =
          with_device_cache(sample.open(), 0)
              .batches_device(batch_nbytes, 0, nullptr, {.options = &options});
      for (std::uint64_t done = 0; done < wanted;) {
        const h5slab_batch batch = batches.next().value();
        REQUIRE(batch.first == done);
        require_counting(download(batch.data, batch.data_nbytes), done, 1);
        done += batch.count;
      }
      if (wanted == size) REQUIRE_FALSE(batches.next());
    }
    const h5slab_device_usage usage = h5slab::device_usage();
    REQUIRE(usage.peak_pinned_nbytes <= options.staging_nbytes);
    REQUIRE(usage.peak_device_nbytes <=
            2 * batch_nbytes + options.staging_nbytes / 2 + options.scratch_nbytes);
    REQUIRE(usage.device_nbytes == 0);
  });
}

TEST_CASE("a damaged chunk fails its own batch each time, and no earlier one", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample([](hid_t file) {
    const Id x = peer::create_dataset(
        file, "x", {.shape = {10000}, .chunks = {100}, .tweak = shuffle_and_deflate});
    peer::write_all(x, counting(10000).data());
    const ByteVector damaged(50, 7);
    ok(H5Dwrite_chunk(x, H5P_DEFAULT, 0, peer::Sizes({4200}), damaged.size(), damaged.data()));
  });
  auto options = decoding_on(H5SLAB_DECODE_DEVICE);
  options.scratch_nbytes = 20000;
  h5slab::Batches batches =
      sample.open().batches_device(2000 * sizeof(int), 0, nullptr, {.options = &options});
  for (const std::uint64_t first : {0, 2000}) {
    const h5slab_batch batch = batches.next().value();
    require_counting(download(batch.data, batch.data_nbytes), first, 1);
  }
  for (int attempt = 0; attempt < 2; ++attempt) {
    require_error(H5SLAB_ERROR_CORRUPT, {"chunk at (4200)"}, [&] { (void)batches.next(); });
  }
}

}  // namespace test
