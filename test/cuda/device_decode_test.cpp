#include <zlib.h>

#include <algorithm>

#include "codec/pipeline/pipeline.hpp"
#include "support/codec/lz4_chunks.hpp"
#include "support/codec/zlib_streams.hpp"
#include "support/device_reads.hpp"
#include "support/random_dataset.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

constexpr std::size_t kMebibyte = 1 << 20;

ByteVector bytes_of_ints(const std::vector<int>& values) {
  ByteVector bytes(values.size() * sizeof(int));
  std::memcpy(bytes.data(), values.data(), bytes.size());
  return bytes;
}

ByteVector shuffle_elements(const ByteVector& data, std::size_t size) {
  ByteVector planes(data.size());
  for (std::size_t i = 0; i < data.size(); ++i) {
    planes[i % size * (data.size() / size) + i / size] = data[i];
  }
  return planes;
}

void store_chunk(hid_t dataset, const Extents& first, std::uint32_t skipped,
                 const ByteVector& bytes) {
  ok(H5Dwrite_chunk(dataset, H5P_DEFAULT, skipped, peer::Sizes(first), bytes.size(), bytes.data()));
}

ByteVector stored_chunk(hid_t dataset, const Extents& first) {
  hsize_t nbytes = 0;
  ok(H5Dget_chunk_storage_size(dataset, peer::Sizes(first), &nbytes));
  ByteVector bytes(nbytes);
  std::uint32_t skipped = 0;
#if H5_VERSION_GE(2, 0, 0)
  ok(H5Dread_chunk1(dataset, H5P_DEFAULT, peer::Sizes(first), &skipped, bytes.data()));
#else
  ok(H5Dread_chunk(dataset, H5P_DEFAULT, peer::Sizes(first), &skipped, bytes.data()));
#endif
  return bytes;
}

// For shuffle and deflate: from any encoder, and perhaps without a filter or with bytes behind it.
void store_random_chunk(Random& random, hid_t dataset, const Extents& first, std::size_t count,
                        std::size_t size) {
  const auto skipped = static_cast<std::uint32_t>(random.one_in(4) ? random.below(4) : 0);
  ByteVector bytes = varied_data(random, count * size);
  if ((skipped & 1) == 0) bytes = shuffle_elements(bytes, size);
  if ((skipped & 2) == 0) {
    bytes = compress_somehow(random, bytes);
    if (random.one_in(10)) bytes.resize(bytes.size() + random.skewed(2 * count * size));
  }
  store_chunk(dataset, first, skipped, bytes);
}

// A dataset of which no chunk is written.
Sample blank_line(std::uint64_t chunks, std::uint64_t chunk_size, const peer::Tweak& filters) {
  return Sample([&](hid_t file) {
    peer::create_dataset(
        file, "x", {.shape = {chunks * chunk_size}, .chunks = {chunk_size}, .tweak = filters});
  });
}

}  // namespace

TEST_CASE("the device decodes when many chunks can be in flight for each host thread") {
  constexpr std::uint64_t kChunkSize = kMebibyte / sizeof(int);
  const Sample sample = blank_line(1000, kChunkSize, shuffle_and_deflate);
  const h5slab::Dataset x = sample.open();
  auto options = decoding_on(H5SLAB_DECODE_AUTO);
  const auto explain = [&](std::uint64_t stride, std::uint64_t count) {
    return x.explain(
        {.file_space = &x.space().select_hyperslab({0}, {stride}, {count}), .options = &options},
        H5SLAB_DEVICE);
  };
  options.threads = 16;
  const h5slab_read_report many = explain(10, 100 * kChunkSize);
  CHECK(many.decode == H5SLAB_DECODE_DEVICE);
  CHECK(many.gather == H5SLAB_GATHER_DEVICE);
  CHECK(std::string(many.path) ==
        "fetch > send to the device > deflate > 1-D strided gather + unshuffle on the device");
  CHECK(x.explain({.options = &options}, H5SLAB_HOST).decode == H5SLAB_DECODE_HOST);

  CHECK(explain(25 * kChunkSize, 40).decode == H5SLAB_DECODE_HOST);
  options.threads = 2;
  CHECK(explain(25 * kChunkSize, 40).decode == H5SLAB_DECODE_DEVICE);
  CHECK(explain(kChunkSize, 12).decode == H5SLAB_DECODE_HOST);  // These fit in the chunk cache.

  SECTION("not with little scratch") {
    options.scratch_nbytes = 8 * kMebibyte;
  }
  SECTION("not if the host is to gather") {
    options.gather = H5SLAB_GATHER_HOST;
  }
  SECTION("not if the host is to decode") {
    options.decode = H5SLAB_DECODE_HOST;
  }
  CHECK(explain(kChunkSize, 1000).decode == H5SLAB_DECODE_HOST);
}

TEST_CASE("both sides decode when the scratch makes the device a match for the host") {
  const Sample sample = blank_line(1000, kMebibyte / sizeof(int), shuffle_and_deflate);
  auto options = decoding_on(H5SLAB_DECODE_AUTO);
  options.threads = 16;
  const auto site_with = [&](std::size_t scratch_mebibytes) {
    options.scratch_nbytes = scratch_mebibytes * kMebibyte;
    return sample.open().explain({.options = &options}, H5SLAB_DEVICE).decode;
  };
  CHECK(site_with(16) == H5SLAB_DECODE_HOST);
  CHECK(site_with(128) == H5SLAB_DECODE_BOTH);
  CHECK(site_with(512) == H5SLAB_DECODE_DEVICE);
}

TEST_CASE(
    "small blocks send bitshuffle to the device sooner than LZ4, and packed bits go as they are") {
  if (!has_lz4()) return;
  auto options = decoding_on(H5SLAB_DECODE_AUTO);
  options.threads = 8;
  const auto path = [&](const peer::Tweak& filters) {
    const Sample sample = blank_line(64, kMebibyte / sizeof(int), filters);
    return std::string(sample.open().explain({.options = &options}, H5SLAB_DEVICE).path);
  };
  CHECK(path([](hid_t creation) { Lz4Filter{slab::kBitshuffleId, 4}.add_to(creation); }) ==
        "fetch > send to the device > bitshuffle > copy on the device");
  CHECK(path([](hid_t creation) { Lz4Filter{slab::kLz4Id, 4}.add_to(creation); }) ==
        "fetch > LZ4 > send to the device > copy on the device");
  CHECK(path([](hid_t creation) { ok(H5Pset_scaleoffset(creation, H5Z_SO_INT, 0)); }) ==
        "fetch > send to the device > copy from scale-offset bits on the device");
}

TEST_CASE("the device takes Blosc only with LZ4, and only if it shuffles whole elements") {
  if (slab::find_codec(Lz4Filter{slab::kBloscId, 4}.as_stored()) == nullptr) {
    return skip("built without Blosc");
  }
  const auto is_taken = [](slab::FilterParameters parameters) {
    const slab::Pipeline pipeline({{slab::kBloscId, false, "", std::move(parameters)}}, 8, 800);
    return pipeline.compressed_form(0).has_value();
  };
  CHECK(is_taken({2, 2, 8, 800, 5, 1, 1}));
  CHECK(is_taken({2, 2, 8, 800, 9, 2, 2}));
  CHECK(is_taken({2, 2, 4, 800, 5, 0, 1}));
  CHECK_FALSE(is_taken({2, 2, 4, 800, 5, 1, 1}));
  CHECK_FALSE(is_taken({2, 2, 8, 800, 5, 1, 0}));
  CHECK_FALSE(is_taken({2, 2, 8, 800}));
}

TEST_CASE("decoding can be forced on the device, which says what it cannot do") {
  auto options = decoding_on(H5SLAB_DECODE_DEVICE);
  const auto site_for = [&](const peer::Tweak& filters) {
    return blank_line(2, 1000, filters).open().explain({.options = &options}, H5SLAB_DEVICE).decode;
  };
  CHECK(site_for(shuffle_and_deflate) == H5SLAB_DECODE_DEVICE);
  CHECK(site_for({}) == H5SLAB_DECODE_HOST);
  require_error(H5SLAB_ERROR_UNSUPPORTED, {"\"/x\"", "only deflate"},
                [&] { site_for(H5Pset_fletcher32); });
  options.scratch_nbytes = 5000;
  require_error(H5SLAB_ERROR_LIMIT, {"scratch_nbytes"}, [&] { site_for(shuffle_and_deflate); });
  options.gather = H5SLAB_GATHER_HOST;
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"cannot gather"},
                [&] { site_for(shuffle_and_deflate); });
}

TEST_CASE("random datasets decoded on the device give the bytes that H5Dread gives", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  std::uint64_t decoded = 0;
  const Reader where_it_can = [&](const h5slab::Dataset& dataset, const h5slab::Read& how,
                                  ByteVector& buffer) {
    auto options = *how.options;
    options.decode = H5SLAB_DECODE_DEVICE;
    try {
      decoded += read_by_way_of_device(dataset, how, options, buffer).chunks_decoded_on_device;
    } catch (const h5slab::Error& error) {
      REQUIRE(error.status() == H5SLAB_ERROR_UNSUPPORTED);
      read_on_host(dataset, how, buffer);
    }
  };
  for_each_seed(200, [&](Random& random) { compare_random_reads(random, where_it_can); });
  CHECK(decoded > 1000);
}

TEST_CASE("the device decodes any encoder's chunks as the host does, in any scratch", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  std::uint64_t decoded = 0;
  for_each_seed(60, [&](Random& random) {
    const NumberType stored = number_types().at(random.below(10));
    const std::size_t size = H5Tget_size(stored.big);
    const Extents chunk{random.skewed(60), random.skewed(300)};
    const Extents shape{random.between(chunk[0], 6 * chunk[0]),
                        random.between(chunk[1], 6 * chunk[1])};
    const Sample sample([&](hid_t file) {
      const Id x = peer::create_dataset(file, "x",
                                        {.type = random.one_in(2) ? stored.big : stored.little,
                                         .shape = shape,
                                         .chunks = chunk,
                                         .tweak = shuffle_and_deflate});
      for (std::uint64_t row = 0; row < shape[0]; row += chunk[0]) {
        for (std::uint64_t column = 0; column < shape[1]; column += chunk[1]) {
          if (random.one_in(8)) continue;
          store_random_chunk(random, x, {row, column}, peer::product(chunk), size);
        }
      }
    });
    for (int i = 0; i < 4; ++i) {
      const TwinSpace file = random_selection(random, shape);
      const TwinSpace memory = random_memory_selection(random, file.count());
      const h5slab::Type type(number_types().at(random.below(10)).native);
      const h5slab::Read how{
          .memory_type = &type, .memory_space = &memory.ours, .file_space = &file.ours};
      auto options = decoding_on(H5SLAB_DECODE_DEVICE);
      options.scratch_nbytes = (3 * peer::product(chunk) * size + 300) * random.skewed(30);
      CAPTURE(shape, chunk, file.description, memory.description, options.scratch_nbytes);

      ByteVector found(peer::product(memory.shape) * type.nbytes() + 8, 0xa5);
      ByteVector expected = found;
      const h5slab_read_report report = read_by_way_of_device(sample.open(), how, options, found);
      read_on_host(sample.open(), how, expected);
      require_same(found, expected);
      REQUIRE(report.peak_scratch_nbytes <= options.scratch_nbytes);
      decoded += report.chunks_decoded_on_device;
    }
  });
  CHECK(decoded > 500);
}

TEST_CASE("the device decodes far more than its memory limits hold, and keeps to them", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::uint64_t kSize = 3000000;
  const std::uint64_t chunk = GENERATE(as<std::uint64_t>(), 300, 100000);
  const Sample sample({.shape = {kSize}, .chunks = {chunk}, .tweak = shuffle_and_deflate});
  auto options = decoding_on(H5SLAB_DECODE_DEVICE);
  options.threads = GENERATE(1, 8);
  options.staging_nbytes = 4 * kMebibyte;
  options.scratch_nbytes = GENERATE(2, 8) * kMebibyte;
  Random random(1);
  std::vector<int> values = counting(kSize);
  const h5slab::Dataset x = sample.open();
  h5slab::Space space = x.space();
  if (GENERATE(false, true)) {
    values.resize(500000);
    for (int& value : values) value = static_cast<int>(random.below(kSize));
    space.select_points(Extents(values.begin(), values.end()));
  }
  ByteVector found(values.size() * sizeof(int));
  const h5slab_read_report report =
      read_by_way_of_device(x, {.file_space = &space}, options, found);
  require_same(found, bytes_of_ints(values));
  CHECK(report.decode == H5SLAB_DECODE_DEVICE);
  CHECK(report.chunks_decoded_on_device == kSize / chunk);
  CHECK(report.peak_staging_nbytes > 0);
  CHECK(report.peak_staging_nbytes <= options.staging_nbytes);
  CHECK(report.peak_scratch_nbytes > 0);
  CHECK(report.peak_scratch_nbytes <= options.scratch_nbytes);
}

TEST_CASE("the host and the device share the decoding of one read", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::uint64_t kSize = 16000000;
  const Sample sample({.shape = {kSize}, .chunks = {20000}, .tweak = shuffle_and_deflate});
  auto options = decoding_on(H5SLAB_DECODE_BOTH);
  options.threads = 8;
  options.scratch_nbytes = 2 * kMebibyte;
  const h5slab::Dataset x = sample.open();
  for (const std::uint64_t stride : {1, 10}) {
    h5slab::Space space = x.space();
    space.select_hyperslab({0}, {stride}, {kSize / stride});
    ByteVector found(kSize / stride * sizeof(int));
    ByteVector expected = found;
    const h5slab_read_report report =
        read_by_way_of_device(x, {.file_space = &space}, options, found);
    read_on_host(x, {.file_space = &space}, expected);
    require_same(found, expected);
    CHECK(report.decode == H5SLAB_DECODE_BOTH);
    CHECK(report.chunks_decoded_on_device > 0);
    CHECK(report.chunks_decoded_on_device < report.chunks_touched);
    CHECK(report.peak_scratch_nbytes <= options.scratch_nbytes);
  }
}

TEST_CASE("the device gathers fields straight from N-bit records", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Id row(
      H5Tarray_create2(narrow_type(H5T_STD_U32LE, 19, 7), 1, peer::Sizes({GENERATE(3U, 40U)})));
  const Id record = compound_type(
      {{"whole", H5T_IEEE_F64BE}, {"row", row}, {"n", narrow_type(H5T_STD_I16BE, 11, 2)}}, 1);
  const Sample sample([&](hid_t file) {
    peer::write_all(
        peer::create_dataset(
            file, "x", {.type = record, .shape = {5000}, .chunks = {777}, .tweak = H5Pset_nbit}),
        Random(1).bytes(5000 * H5Tget_size(record)).data());
  });
  const h5slab::Dataset x = sample.open();
  h5slab::Space space = x.space();
  space.select_hyperslab({1}, {3}, {1600});
  for (const h5slab::Type& type :
       {x.type(), x.type().to_native(), x.type().select_fields({"n", "row"})}) {
    ByteVector found(1600 * type.nbytes(), 0xa5);
    ByteVector expected = found;
    const h5slab::Read how{.memory_type = &type, .file_space = &space};
    CHECK(read_by_way_of_device(x, how, decoding_on(H5SLAB_DECODE_DEVICE), found).decode ==
          H5SLAB_DECODE_DEVICE);
    read_on_host(x, how, expected);
    require_same(found, expected);
  }
}

TEST_CASE("1,000 damaged chunks give the device an error or the right data", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::uint64_t kChunks = 500;
  constexpr std::uint64_t kSize = 6000;
  const bool has_fletcher32 = GENERATE(false, true);
  Random random(has_fletcher32 ? 1 : 2);
  const ByteVector data = varied_data(random, kChunks * kSize);
  const peer::DatasetSpec spec{.type = H5T_NATIVE_UINT8,
                               .shape = {data.size()},
                               .chunks = {kSize},
                               .tweak = [&](hid_t creation) {
                                 ok(H5Pset_deflate(creation, 6));
                                 if (has_fletcher32) ok(H5Pset_fletcher32(creation));
                               }};
  const Sample sample([&](hid_t file) {
    const Id sound = peer::create_dataset(file, "sound", spec);
    peer::write_all(sound, data.data());
    ok(H5Dflush(sound));
    const Id x = peer::create_dataset(file, "x", spec);
    for (std::uint64_t first = 0; first < data.size(); first += kSize) {
      ByteVector bytes = stored_chunk(sound, {first});
      damage(random, bytes);
      if (bytes.empty()) bytes.push_back(0);
      store_chunk(x, {first}, 0, bytes);
    }
  });

  const h5slab::Dataset x = sample.open();
  const auto options = decoding_on(H5SLAB_DECODE_DEVICE);
  std::uint64_t refused = 0;
  for (std::uint64_t first = 0; first < data.size(); first += kSize) {
    ByteVector found(kSize);
    if (device_accepts_chunk(x, first, x.space().select_hyperslab({first}, {1}, {kSize}), found)) {
      require_same(found, ByteVector(data.data() + first, data.data() + first + kSize));
    } else {
      ++refused;
    }
  }
  CHECK(refused > kChunks * 9 / 10);

  ByteVector found(data.size());
  CHECK(read_by_way_of_device(sample.open("sound"), {}, options, found).chunks_decoded_on_device ==
        kChunks);
  require_same(found, data);
}

TEST_CASE("among many chunks and datasets, the device names the damaged one", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::size_t kSize = 1000000;
  const Sample sample([&](hid_t file) {
    const peer::DatasetSpec spec{.shape = {kSize}, .chunks = {5000}, .tweak = shuffle_and_deflate};
    for (const char* name : {"sound", "damaged"}) {
      peer::write_all(peer::create_dataset(file, name, spec), counting(kSize).data());
    }
    const Id damaged(H5Dopen2(file, "damaged", H5P_DEFAULT));
    ByteVector bytes = stored_chunk(damaged, {615000});
    bytes.back() ^= 1;
    store_chunk(damaged, {615000}, 0, bytes);
  });
  const h5slab::DeviceBuffer device(2 * kSize * sizeof(int));
  auto options = decoding_on(H5SLAB_DECODE_DEVICE);
  options.scratch_nbytes = GENERATE(0, kMebibyte);
  const h5slab::Dataset sound = sample.open("sound");
  const auto read_before_sound = [&](const h5slab::Dataset& first) {
    std::vector<h5slab_read_request> requests;
    for (const h5slab::Dataset* dataset : {&first, &sound}) {
      requests.push_back(dataset->request(static_cast<int*>(device.get()) + requests.size() * kSize,
                                          kSize * sizeof(int)));
    }
    h5slab::check(h5slab_read_many_device(requests.data(), requests.size(), nullptr, &options));
  };
  require_error(H5SLAB_ERROR_CORRUPT, {"\"/damaged\": chunk at (615000): deflate: the stream"},
                [&] { read_before_sound(sample.open("damaged")); });

  read_before_sound(sound);
  std::vector<int> found(2 * kSize);
  device.copy_to(found.data());
  CHECK(std::ranges::equal(std::span(found).first(kSize), counting(kSize)));
  CHECK(std::ranges::equal(std::span(found).last(kSize), counting(kSize)));
}

TEST_CASE("the GPU hands a short edge chunk to the host", "[gpu]") {
  if (h5slab::device_count() == 0) return skip("there is no GPU");
  const std::vector<int> values = counting(1700);
  const std::size_t last_count = GENERATE(700, 699);
  const Sample sample([&](hid_t file) {
    const Id x = peer::create_dataset(
        file, "x", {.shape = {1700}, .chunks = {1000}, .tweak = [](hid_t creation) {
                      ok(H5Pset_deflate(creation, 1));
                    }});
    peer::write_all(x, values.data());
    ByteVector stored(8000);
    uLongf nbytes = stored.size();
    REQUIRE(compress(stored.data(), &nbytes, reinterpret_cast<const Bytef*>(&values[1000]),
                     last_count * sizeof(int)) == Z_OK);
    ok(H5Dwrite_chunk(x, H5P_DEFAULT, 0, peer::Sizes({1000}), nbytes, stored.data()));
  });
  ByteVector found(values.size() * sizeof(int));
  const auto read = [&] {
    read_by_way_of_device(sample.open(), {}, decoding_on(H5SLAB_DECODE_DEVICE), found);
  };
  if (last_count < 700) return require_error(H5SLAB_ERROR_CORRUPT, {"chunk at (1000)"}, read);
  read();
  CHECK(std::memcmp(found.data(), values.data(), found.size()) == 0);
}

}  // namespace test
