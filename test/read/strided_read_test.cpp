// The regression suite for strided reads.

#include "support/random_dataset.hpp"
#include "support/watched_file.hpp"

namespace test {
namespace {

NumberType int32() {
  return {H5SLAB_INT32, H5T_STD_I32LE, H5T_STD_I32BE};
}

std::vector<int> progression(int start, int stride, std::uint64_t count) {
  std::vector<int> values = counting(count);
  for (int& value : values) value = start + value * stride;
  return values;
}

void fill_with_seven(hid_t creation) {
  const int seven = 7;
  ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, &seven));
}

}  // namespace

TEST_CASE("every 10th element of a dataset that grew twice") {
  const Sample sample([](hid_t file) {
    const Id dataset = peer::create_dataset(
        file, "x", {.shape = {20}, .chunks = {20}, .max_shape = {H5S_UNLIMITED}});
    for (const std::uint64_t size : {20, 40, 60}) {
      ok(H5Dset_extent(dataset, peer::Sizes({size})));
      peer::write_box(dataset, {size - 20}, {20}, counting(20).data());
    }
  });
  const h5slab::Dataset x = sample.open();
  CHECK(x.read<int>(x.space().select_hyperslab({1}, {10}, {6})) ==
        std::vector{1, 11, 1, 11, 1, 11});
}

TEST_CASE("strides below, equal to, above and not dividing the chunk") {
  constexpr int kSize = 1013;
  const peer::Tweak filters = GENERATE(peer::Tweak(), peer::Tweak(shuffle_and_deflate));
  const Sample sample({.shape = {kSize}, .chunks = {20}, .tweak = filters});
  const h5slab::Dataset x = sample.open();
  for (const int stride : {1, 2, 5, 7, 19, 20, 21, 39, 40, 41, 100, 333, kSize - 1, kSize}) {
    for (const int start : {0, 1, 19, 20, 21, kSize - 1}) {
      CAPTURE(start, stride);
      const std::uint64_t count = (kSize - 1 - start) / stride + 1;
      CHECK(x.read<int>(x.space().select_hyperslab({std::uint64_t(start)}, {std::uint64_t(stride)},
                                                   {count})) == progression(start, stride, count));
    }
  }
}

TEST_CASE("blocks across chunk edges") {
  const Sample sample({.shape = {200}, .chunks = {10}});
  const h5slab::Dataset x = sample.open();
  CHECK(x.read<int>(x.space().select_hyperslab({8}, {11}, {3}, {3})) ==
        std::vector{8, 9, 10, 19, 20, 21, 30, 31, 32});
  for (const std::uint64_t block : {2, 9, 10, 11, 25}) {
    for (const std::uint64_t gap : {1, 9, 10, 11, 35}) {
      TwinSpace file({200});
      file.select_hyperslab({7}, {block + gap}, {(193 - block) / (block + gap) + 1}, {block});
      require_same_read(sample, file, nullptr, int32());
    }
  }
}

TEST_CASE("blocks on both sides, with different shapes") {
  const Sample sample({.shape = {25, 25, 4}, .chunks = {7, 20, 3}});
  TwinSpace file({25, 25, 4});
  file.select_hyperslab({2, 2, 0}, {5, 8, 2}, {5, 3, 2}, {3, 5, 2});
  TwinSpace memory({75, 25});
  memory.select_hyperslab({2, 1}, {35, 17}, {2, 1}, {30, 15});
  require_same_read(sample, file, &memory, int32());

  std::vector<int> expected(75UL * 25, -1);
  std::vector<int> found = expected;
  ok(H5Dread(sample.open_with_peer(), H5T_NATIVE_INT, memory.theirs, file.theirs, H5P_DEFAULT,
             expected.data()));
  sample.open().read(found.data(), found.size() * sizeof(int),
                     {.memory_space = &memory.ours, .file_space = &file.ours});
  CHECK(found == expected);
}

TEST_CASE("a memory offset leaves the rest of the buffer alone") {
  const Sample sample({.shape = {60}, .chunks = {20}});
  const h5slab::Dataset x = sample.open();
  std::vector<int> buffer(9, -1);
  x.read(buffer.data(), buffer.size() * sizeof(int),
         {.memory_space = &h5slab::Space({9}).select_hyperslab({2}, {}, {6}),
          .file_space = &x.space().select_hyperslab({1}, {10}, {6})});
  CHECK(buffer == std::vector{-1, -1, 1, 11, 21, 31, 41, 51, -1});
}

TEST_CASE("unwritten chunks read as the fill value") {
  const auto format = GENERATE(peer::Format::earliest, peer::Format::v18);
  const Sample sample(
      [](hid_t file) {
        const peer::DatasetSpec spec{.shape = {10}, .chunks = {5}, .tweak = fill_with_seven};
        peer::write_box(peer::create_dataset(file, "half", spec), {5}, {5}, counting(5).data());
        peer::create_dataset(file, "never", spec);
        peer::create_dataset(file, "contiguous", {.shape = {3}, .tweak = fill_with_seven});
        peer::write_box(peer::create_dataset(file, "default", {.shape = {10}, .chunks = {5}}), {0},
                        {5}, counting(5, 1).data());
        peer::create_dataset(file, "undefined",
                             {.shape = {4}, .chunks = {2}, .tweak = [](hid_t creation) {
                                ok(H5Pset_fill_value(creation, H5T_NATIVE_INT, nullptr));
                              }});
        peer::create_dataset(file, "fill never",
                             {.shape = {4}, .chunks = {2}, .tweak = [](hid_t creation) {
                                fill_with_seven(creation);
                                ok(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
                              }});
      },
      format);
  const auto read = [&](const char* name) {
    std::vector<double> values(sample.open(name).space().selected_count(), -1);
    const auto type = h5slab::Type::of<double>();
    sample.open(name).read(values.data(), values.size() * sizeof(double), {.memory_type = &type});
    return std::vector<int>(values.begin(), values.end());
  };
  CHECK(read("half") == std::vector{7, 7, 7, 7, 7, 0, 1, 2, 3, 4});
  CHECK(read("never") == std::vector(10, 7));
  CHECK(read("contiguous") == std::vector(3, 7));
  CHECK(read("default") == std::vector{1, 2, 3, 4, 5, 0, 0, 0, 0, 0});
  CHECK(read("undefined") == std::vector(4, 0));
  CHECK(read("fill never") == std::vector(4, 0));
  CHECK(sample.open("half").explain().chunks_unwritten == 1);
}

TEST_CASE("empty selections and empty datasets need no buffer") {
  const Sample sample([](hid_t file) {
    peer::create_dataset(file, "x", {.shape = {60}, .chunks = {20}});
    peer::create_dataset(file, "empty",
                         {.shape = {4, 0}, .chunks = {2, 2}, .max_shape = {4, H5S_UNLIMITED}});
    const Id null(H5Dcreate2(file, "null", H5T_NATIVE_INT, Id(H5Screate(H5S_NULL)), H5P_DEFAULT,
                             H5P_DEFAULT, H5P_DEFAULT));
  });
  const h5slab::Dataset x = sample.open();
  CHECK(x.read<int>(x.space().select_hyperslab({60}, {10}, {0})).empty());
  CHECK(x.read<int>(x.space().select_hyperslab({0}, {10}, {3}, {0})).empty());
  CHECK(x.read<int>(x.space().select_none()).empty());
  CHECK(x.explain({.file_space = &x.space().select_none()}).chunks_touched == 0);
  CHECK(sample.open("empty").read<int>().empty());
  CHECK(sample.open("null").read<int>().empty());
  CHECK(sample.open("null").space().info().is_null != 0);
}

TEST_CASE("indices past 2^32") {
  constexpr std::uint64_t kStride = (std::uint64_t{1} << 32) + 3;
  constexpr std::uint64_t kSize = std::uint64_t{1} << 40;
  const Sample sample([&](hid_t file) {
    const Id line = peer::create_dataset(
        file, "x", {.shape = {kSize}, .chunks = {100}, .tweak = fill_with_seven});
    for (const int i : {1, 2, 200}) {
      peer::write_box(line, {5 + i * kStride}, {2}, counting(2, 10 * i).data());
    }
    const Id plane =
        peer::create_dataset(file, "plane", {.shape = {1 << 20, kSize}, .chunks = {2, 2}});
    peer::write_box(plane, {(1 << 20) - 1, kSize - 2}, {1, 2}, counting(2, 5).data());
  });
  const h5slab::Dataset x = sample.open();
  std::vector<int> expected(256, 7);
  for (const int i : {1, 2, 200}) expected[i] = 10 * i + 1;
  h5slab::Space space = x.space();
  CHECK(x.read<int>(space.select_hyperslab({6}, {kStride}, {256})) == expected);
  CHECK(x.explain({.file_space = &space}).pieces == 256);
  CHECK(x.read<int>(space.select_points(Extents{5 + 200 * kStride, 5, 6 + kStride})) ==
        std::vector{2000, 7, 11});

  const h5slab::Dataset plane = sample.open("plane");
  CHECK(plane.read<int>(plane.space().select_hyperslab({0, 0}, {(1 << 20) - 1, kSize - 1},
                                                       {2, 2})) == std::vector{0, 0, 0, 6});
}

TEST_CASE("contiguous data past 4 GiB") {
  constexpr std::uint64_t kSize = (std::uint64_t{1} << 32) + 1000;
  const Sample sample([&](hid_t file) {  // A sparse file.
    const Id dataset =
        peer::create_dataset(file, "x", {.type = H5T_NATIVE_UINT8, .shape = {kSize}});
    peer::write_box(dataset, {kSize - 3}, {3}, counting(3, 7).data(), H5T_NATIVE_INT);
  });
  const h5slab::Dataset x = sample.open();
  CHECK(x.read<int>(x.space().select_hyperslab({0}, {kSize - 2}, {2}, {2})) ==
        std::vector{0, 0, 8, 9});
}

TEST_CASE("rank 32") {
  Extents shape(32, 1);
  for (std::size_t axis = 1; axis < 32; axis += 5) shape[axis] = 3;
  Extents chunks = shape;
  for (std::uint64_t& extent : chunks) extent = std::min<std::uint64_t>(extent, 2);
  const Sample contiguous({.shape = shape});
  const Sample chunked({.shape = shape, .chunks = chunks});
  for_each_seed(20, [&](Random& random) {
    const TwinSpace space = random_selection(random, shape, SelectionKind::hyperslab);
    require_same_read(contiguous, space, nullptr, int32());
    REQUIRE(chunked.open().read<int>(space.ours) == contiguous.open().read<int>(space.ours));
  });
}

TEST_CASE("work follows chunks, not elements") {
  constexpr std::uint64_t kChunk = 32768;
  constexpr std::uint64_t kChunks = 32;
  const bool filtered = GENERATE(false, true);
  const Sample sample({.shape = {kChunks * kChunk},
                       .chunks = {kChunk},
                       .tweak = filtered ? shuffle_and_deflate : peer::Tweak()});
  for (const std::uint64_t stride : Extents{1, 2, 10, 1000, kChunk, 4 * kChunk}) {
    CAPTURE(filtered, stride);
    const std::uint64_t count = (kChunks * kChunk - 2) / stride + 1;
    const std::uint64_t touched = std::min(kChunks, count);
    WatchedFile watched(sample.path());
    const h5slab::Dataset x = watched.open().dataset("x");
    h5slab::Space space = x.space();
    space.select_hyperslab({1}, {stride}, {count});
    auto report = h5slab::defaults<h5slab_read_report>();
    auto options = h5slab::defaults<h5slab_read_options>();
    options.report = &report;
    options.threads = 1;
    const h5slab_read_report predicted = x.explain({.file_space = &space, .options = &options});

    watched.reads = watched.nbytes = 0;
    std::vector<int> values(count);
    x.read(values.data(), count * sizeof(int), {.file_space = &space, .options = &options});
    CHECK(values == progression(1, static_cast<int>(stride), count));
    CHECK(report.pieces == touched);
    CHECK(report.chunks_touched == touched);
    CHECK(watched.reads <= touched);
    CHECK(watched.reads == report.reads);
    CHECK(watched.nbytes == report.fetched_nbytes);
    CHECK(predicted.reads == report.reads);
    CHECK(predicted.fetched_nbytes == report.fetched_nbytes);
    if (!filtered && stride >= kChunk) CHECK(watched.nbytes == count * sizeof(int));
  }
}

TEST_CASE("tiny chunks share their reads, and a small read touches few nodes") {
  const Sample sample({.shape = {400000}, .chunks = {8}});
  WatchedFile watched(sample.path());
  const h5slab::Dataset x = watched.open().dataset("x");
  watched.reads = 0;
  CHECK(x.read<int>(x.space().select_hyperslab({200000}, {}, {20})) == counting(20, 200000));
  CHECK(watched.reads <= 5);  // Three levels, the data, and perhaps a second leaf.
  CHECK(x.explain({.file_space = &x.space().select_hyperslab({1}, {10}, {40000})}).reads < 100);
}

TEST_CASE("a contiguous dataset is shared among threads") {
  const Sample sample({.shape = {2000000}});
  auto report = h5slab::defaults<h5slab_read_report>();
  auto options = h5slab::defaults<h5slab_read_options>();
  options.report = &report;
  options.threads = 4;
  std::vector<int> values(2000000);
  sample.open().read(values.data(), values.size() * sizeof(int), {.options = &options});
  CHECK(values == counting(values.size()));
  CHECK(report.threads == 4);
  CHECK(report.pieces > 4);
  CHECK(report.chunks_touched == 1);
  CHECK(report.fetched_nbytes == report.returned_nbytes);
}

}  // namespace test
