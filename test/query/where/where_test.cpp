#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include "query/vector_scan.hpp"
#include "support/random_selection.hpp"
#include "support/simd_levels.hpp"
#include "support/watched_file.hpp"

namespace test {
namespace {

h5slab::Table table_in(const std::string& path, const std::string& name = "x") {
  return h5slab::Table(h5slab::File(path).object(name));
}

template <class T>
std::vector<T> vector_of(const h5slab::Values& values) {
  const std::span<const T> numbers = values.numbers<T>();
  return {numbers.begin(), numbers.end()};
}

// Options with a report.
struct Watched {
  explicit Watched(h5slab_minmax minmax = H5SLAB_MINMAX_IN_MEMORY) {
    options.minmax = minmax;
    options.read = &read;
    options.report = &report;
  }
  Watched(const Watched&) = delete;
  Watched& operator=(const Watched&) = delete;
  ~Watched() = default;

  [[nodiscard]] h5slab::Where how() const { return {.options = &options}; }

  h5slab_read_options read = h5slab::defaults<h5slab_read_options>();
  h5slab_where_options options = h5slab::defaults<h5slab_where_options>();
  mutable h5slab_where_report report = h5slab::defaults<h5slab_where_report>();
};

// 0, 1, 2 and so on, in 100 chunks.
Sample hundred_chunks() {
  return Sample({.shape = {10000}, .chunks = {100}, .tweak = shuffle_and_deflate});
}

}  // namespace

TEST_CASE("where finds its hits within any selection, whole and in batches", "[threads]") {
  for_each_seed(150, [](Random& random) {
    const Extents shape = random_shape(random, random.skewed(6000) + 30);
    peer::DatasetSpec spec{.type = random.one_of({H5T_STD_I32BE, H5T_STD_I32LE}), .shape = shape};
    if (!random.one_in(5)) {
      for (const auto extent : shape) {
        spec.chunks.push_back(random.between((extent + 5) / 6, extent));
      }
      spec.tweak = random.one_of<peer::Tweak>(
          {{}, H5Pset_shuffle, [](hid_t list) { H5Pset_scaleoffset(list, H5Z_SO_INT, 0); }});
    }
    const Sample sample(spec);  // Each value is its own index.
    const h5slab::Table table = table_in(sample.path());
    for (int round = 0; round < 3; ++round) {  // The later ones meet an index that is partly known.
      const TwinSpace space = random_selection(random, shape);
      const std::uint64_t low = random.below(peer::product(shape) + 1);
      const std::uint64_t high = low + random.below(peer::product(shape));
      const std::string condition = fmt::format("{} <= x < {} or x == 3", low, high);
      CAPTURE(space.description, condition);
      std::set<std::uint64_t> expected;
      for (const std::uint64_t x : peer::selected_offsets(space.theirs)) {
        if ((low <= x && x < high) || x == 3) expected.insert(x);
      }

      const h5slab::Type wide = h5slab::Type::of<std::uint64_t>();
      const h5slab::Where how{.memory_type = &wide, .file_space = &space.ours};
      const h5slab::Hits hits = table.where(condition, how);
      REQUIRE(std::ranges::equal(hits.indices.numbers<std::uint64_t>(), expected));
      REQUIRE(std::ranges::equal(hits.values.numbers<std::uint64_t>(), expected));
      REQUIRE(table.count_where(condition, how) == expected.size());
      REQUIRE(std::ranges::equal(sample.open().read<std::uint64_t>(table.space().select_indices(
                                     hits.indices.numbers<std::uint64_t>())),
                                 expected));

      const std::uint64_t most = random.skewed(expected.size() + 1) + expected.size() / 10;
      std::vector<std::uint64_t> found;
      for (auto batches = table.where_batches(condition, 16 * most, how);
           const auto batch = batches.next();) {
        const auto values = vector_of<std::uint64_t>(batch->values);
        if (values.empty() || values.size() > most) FAIL("the batch has a wrong size");
        if (values != vector_of<std::uint64_t>(batch->indices)) FAIL("its halves differ");
        found.insert(found.end(), values.begin(), values.end());
      }
      REQUIRE(std::ranges::equal(found, expected));
    }
  });
}

TEST_CASE("a large scan is shared by threads, and its batches span several parts", "[threads]") {
  // Nothing is written, but for one element in each of a few chunks.
  const Extents shape{5, 2000, 1000};
  std::vector<std::uint64_t> expected;
  const Sample sample([&](hid_t file) {
    const Id x = peer::create_dataset(
        file, "x", {.type = H5T_NATIVE_INT8, .shape = shape, .chunks = {5, 700, 300}});
    for (std::uint64_t i = 0; i < 5; ++i) {
      const std::int8_t one = 1;
      peer::write_box(x, {i, 1999 - 450 * i, 240 * i}, {1, 1, 1}, &one);
      expected.push_back((i * 2000 + 1999 - 450 * i) * 1000 + 240 * i);
    }
  });
  Watched watched(H5SLAB_MINMAX_OFF);
  watched.read.threads = 3;
  const h5slab::Table table = table_in(sample.path());
  REQUIRE(vector_of<std::uint64_t>(table.where("x > 0", watched.how()).indices) == expected);
  REQUIRE(watched.report.threads == 3);

  std::vector<std::uint64_t> found;
  std::uint64_t count = 0;
  std::thread other([&] { count = table.count_where("x == 0"); });
  for (auto batches = table.where_batches("x > 0", 1); const auto batch = batches.next();) {
    found.push_back(batch->indices.numbers<std::uint64_t>()[0]);
  }
  other.join();
  REQUIRE(found == expected);
  REQUIRE(count == peer::product(shape) - 5);
}

TEST_CASE("the kernels agree with plain comparisons on every instruction set") {
  for_each_simd_level([] {
    for_each_seed(60, [](Random& random) {
      const auto scalar = static_cast<slab::Scalar>(random.below(10));
      ByteVector bytes = random.bytes(8 * 300 + 1);
      std::fill_n(&bytes[random.one_of({1, 41})], 16, 0xff);  // NaN, for floats.
      const slab::Numbers numbers{scalar, &bytes[1], static_cast<slab::Index>(random.skewed(300))};
      const slab::ExactNumber low = numbers[random.below(300)];
      const slab::ExactNumber high = numbers[random.below(300)];
      std::array<slab::MaskWord, 5> expected{};
      slab::Extremes plain;
      for (slab::Index i = 0; i < numbers.count; ++i) {
        expected[i / 64] |= slab::MaskWord{low <= numbers[i] && numbers[i] <= high} << i % 64;
        plain = {std::fmin(plain.min, numbers[i]), std::fmax(plain.max, numbers[i]),
                 plain.nan_count + (std::isnan(numbers[i]) ? 1 : 0)};
      }
      std::array<slab::MaskWord, 5> mask{};
      slab::mark_within(numbers, low, high, mask.data());
      slab::Extremes extremes;
      slab::include_numbers(numbers, extremes);
      REQUIRE(mask == expected);
      REQUIRE((extremes.min == plain.min && extremes.max == plain.max));
      REQUIRE(extremes.nan_count == plain.nan_count);
    });
  });
}

#ifdef __SSE2__
TEST_CASE("where is exact though the program flushes subnormal numbers to zero") {
  const std::vector<float> values{1e-45F, 0, 1, -0.F, -1};
  const Sample sample([&](hid_t file) {
    peer::write_all(peer::create_dataset(file, "x", {H5T_NATIVE_FLOAT, {5}, {2}}), values.data());
  });
  const h5slab::Table table = table_in(sample.path());
  std::vector<std::uint64_t> counts;
  std::thread([&] {
    constexpr unsigned kFlushes = 0x8040;
    _mm_setcsr(_mm_getcsr() | kFlushes);
    for (const char* each : {"x > 0", "x < 0", "x == 0"}) counts.push_back(table.count_where(each));
    counts.push_back((_mm_getcsr() & kFlushes) == kFlushes ? 1 : 0);
  }).join();
  REQUIRE(counts == Extents{2, 1, 2, 1});
}
#endif

TEST_CASE("a second scan reads only the chunks that the first leaves in doubt") {
  const Sample sample = hundred_chunks();
  const h5slab::File file(sample.path());
  Watched watched;
  const auto chunks_read = [&](const std::string& condition, std::uint64_t count) {
    REQUIRE(h5slab::Table(file.object("x")).count_where(condition, watched.how()) == count);
    REQUIRE(watched.report.chunks_touched == 100);
    return watched.report.chunks_read;
  };
  REQUIRE(chunks_read("x == 5", 1) == 100);
  REQUIRE(chunks_read("250 <= x < 1001", 751) == 2);
  REQUIRE(chunks_read("not (x < 300 or x >= 500)", 200) == 0);
  REQUIRE(chunks_read("isnan(x) or x < x and x > 9990", 0) == 1);
  watched.options.minmax = H5SLAB_MINMAX_OFF;
  REQUIRE(chunks_read("x == 5", 1) == 100);
}

TEST_CASE("a scan of a sparse dataset touches only its written chunks") {
  const auto format = GENERATE(peer::Format::earliest, peer::Format::latest);
  const Sample sample(
      [](hid_t file) {
        const Id x = peer::create_dataset(
            file, "x", {.shape = {10'000'000}, .chunks = {100}, .max_shape = {H5S_UNLIMITED}});
        for (const std::uint64_t start : {150, 7'000'000, 9'999'990}) {
          peer::write_box(x, {start}, {10}, counting(10).data());
        }
      },
      format);
  const h5slab::Table table = table_in(sample.path());
  const Watched watched(H5SLAB_MINMAX_OFF);
  CHECK(table.count_where("x < 5", watched.how()) == 10'000'000 - 15);
  CHECK(watched.report.chunks_touched == 3);
  CHECK(vector_of<std::uint64_t>(table.where("x == 9", watched.how()).indices) ==
        Extents{159, 7'000'009, 9'999'999});
  CHECK(watched.report.chunks_read == 3);
}

TEST_CASE("columns that a condition does not name are read only at the hits") {
  const Sample sample([](hid_t file) {
    const peer::DatasetSpec spec{.shape = {50000}, .chunks = {1000}, .tweak = H5Pset_shuffle};
    peer::write_all(peer::create_dataset(file, "t", spec), counting(50000).data());
    peer::write_all(peer::create_dataset(file, "u", spec), counting(50000, 7).data());
  });
  WatchedFile watched(sample.path());
  const h5slab::Hits hits = h5slab::Table(watched.open().object()).where("t == 10 or t == 20000");
  REQUIRE(vector_of<int>(hits.values.child(1)) == std::vector{17, 20007});
  REQUIRE(watched.nbytes < (50 + 2) * 4000 + 20000);
}

TEST_CASE("a side file is ignored, wherever it is damaged") {
  const Sample sample({.shape = {30}, .chunks = {10}});
  const std::string side = sample.path() + ".h5slab-index";
  Watched watched(H5SLAB_MINMAX_IN_SIDE_FILE);
  const auto chunks_read = [&] {
    REQUIRE(table_in(sample.path()).count_where("x > 25", watched.how()) == 4);
    return watched.report.chunks_read;
  };
  REQUIRE(chunks_read() == 3);
  REQUIRE(chunks_read() == 1);
  REQUIRE(watched.report.saved_side_file == 0);
  const ByteVector sound = load_file(side);
  for (std::size_t i = 0; i < sound.size(); ++i) {
    ByteVector flipped = sound;
    flipped[i] ^= 0x10U;
    for (const ByteVector& damaged : {flipped, ByteVector(sound.begin(), sound.begin() + i)}) {
      save_file(side, damaged);
      REQUIRE(chunks_read() == 3);
      REQUIRE(load_file(side) == sound);
    }
  }
}

TEST_CASE("a change is seen at once, though the size and the time of modification stay") {
  const Sample sample({.shape = {30}, .chunks = {10}});
  const auto modified_at = std::filesystem::last_write_time(sample.path());
  const std::uint64_t offset = sample.open().find_chunk({0}).offset;
  auto unlocked = h5slab::defaults<h5slab_file_options>();
  unlocked.ignore_locks = 1;
  const h5slab::Table kept(h5slab::File(sample.path(), &unlocked).object("x"));
  REQUIRE(kept.count_where("x > 99") == 0);
  const Watched watched(H5SLAB_MINMAX_IN_SIDE_FILE);
  for (const char value : {'d', 'e', 'f'}) {
    std::fstream(sample.path(), std::ios::in | std::ios::out).seekp(offset).put(value);
    std::filesystem::last_write_time(sample.path(), modified_at);
    const std::string condition = fmt::format("x == {:d}", value);
    REQUIRE(table_in(sample.path()).count_where(condition, watched.how()) == 1);
    REQUIRE(watched.report.saved_side_file == 1);
  }
  REQUIRE(kept.count_where("x > 99") == 1);
}

TEST_CASE("a write through a mapping is seen, though its page was dirty already") {
  const Sample sample({.shape = {30}, .chunks = {10}});
  const std::uint64_t offset = sample.open().find_chunk({0}).offset;
  const int descriptor = ::open(sample.path().c_str(), O_RDWR | O_CLOEXEC);
  auto* const bytes = static_cast<char*>(
      ::mmap(nullptr, offset + 1, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0));
  ::close(descriptor);
  REQUIRE(bytes != MAP_FAILED);
  const Watched watched(GENERATE(H5SLAB_MINMAX_IN_MEMORY, H5SLAB_MINMAX_IN_SIDE_FILE));
  for (const char value : {'d', 'e', 'f'}) {
    bytes[offset] = 0;
    const h5slab::Table table = table_in(sample.path());
    const std::string condition = fmt::format("x == {:d}", value);
    REQUIRE(table.count_where(condition, watched.how()) == 0);
    auto batches = table.where_batches(condition);
    bytes[offset] = value;
    REQUIRE(batches.next().has_value());
    REQUIRE(table.count_where(condition, watched.how()) == 1);
    REQUIRE(table_in(sample.path()).count_where(condition, watched.how()) == 1);
  }
  ::munmap(bytes, offset + 1);
}

TEST_CASE("where sees what is not yet committed") {
  const Sample sample = hundred_chunks();
  const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
  const h5slab::Table table(file.object("x"));
  const Watched watched(H5SLAB_MINMAX_IN_SIDE_FILE);
  REQUIRE(table.count_where("x < 0", watched.how()) == 0);
  file.dataset("x").write(std::vector{-1}, &table.space().select_hyperslab({4321}, {}, {1}));
  REQUIRE(table.where("x < 0", watched.how()).indices.numbers<std::uint64_t>()[0] == 4321);
  REQUIRE(std::string(watched.report.warning).find("no index") != std::string::npos);
  REQUIRE(!std::filesystem::exists(sample.path() + ".h5slab-index"));
}

TEST_CASE("a scan can be cancelled, and a batch that fails is tried again") {
  const Sample sample = hundred_chunks();
  Watched watched;
  watched.read.progress = [](std::uint64_t, std::uint64_t total, void*) {
    return total == 40000 ? 1 : 0;
  };
  require_error(H5SLAB_ERROR_CANCELLED, {},
                [&] { std::ignore = table_in(sample.path()).where("x > 1", watched.how()); });

  WatchedFile file(sample.path());
  auto batches = h5slab::Table(file.open().object("x")).where_batches("x >= 9998");
  file.failing_read = file.reads + 1;
  require_error(H5SLAB_ERROR_IO, {"/x", "planted"}, [&] { batches.next(); });
  REQUIRE(vector_of<int>(batches.next()->values) == std::vector{9998, 9999});
  REQUIRE(!batches.next());
}

TEST_CASE("searchsorted reads a logarithm of the chunks") {
  const Sample sample({.shape = {1 << 18}, .chunks = {1 << 8}, .tweak = H5Pset_shuffle});
  WatchedFile watched(sample.path());
  const h5slab::Table table(watched.open().object("x"));
  REQUIRE(table.searchsorted({"x", 0}, std::vector{70000.5}) == Extents{70001});
  REQUIRE(watched.reads < 11 + 20);  // The rest are for metadata.
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"float32 or float64"},
                [&] { std::ignore = table.searchsorted({"x", 0}, std::vector{1.0L}); });
}

TEST_CASE("a bad condition names its place") {
  const Sample sample = hundred_chunks();
  const h5slab::Table table = table_in(sample.path());
  const auto fails = [&](const std::string& condition, int character, const std::string& part,
                         h5slab_status status = H5SLAB_ERROR_BAD_ARGUMENT) {
    CAPTURE(condition);
    require_error(status, {"/x", fmt::format("at character {}:", character), part},
                  [&] { std::ignore = table.count_where(condition); });
  };
  fails("", 1, "found the end");
  fails("x >", 4, "expected a column or a number");
  fails("x > 1 x", 7, "or the end");
  fails("(x > 1", 7, "\")\"");
  fails("x \u2265 1,5", 6, "found \",\"");
  fails("x > 1.2.3", 5, "1.2.3");
  fails("x > 1e", 5, "1e");
  fails("x + 1 > 2", 3, "one of <");
  fails("-x > 2", 2, "expected a number");
  fails("abs(x) > 2", 1, "only function");
  fails("x > 1 and x", 11, "not boolean");
  fails("x > 1 & 4", 10, "one of <");
  fails("1 < 2", 1, "names no column");
  fails("`x > 1", 1, "never closed");
  fails("x > \x1b", 5, "\\x1b");
  fails("x > 1 or y < 2", 10, R"(no column "y", only "x")", H5SLAB_ERROR_NOT_FOUND);
  fails(std::string(100000, '('), 66, "64 deep", H5SLAB_ERROR_LIMIT);
  fails(std::string(100000, '!'), 66, "64 deep", H5SLAB_ERROR_LIMIT);
  REQUIRE(table.count_where(std::string(64, '(') + "x < 3" + std::string(64, ')')) == 3);

  std::string many = "x == 0";
  for (int i = 1; i < 2000; ++i) many += fmt::format(" or x == {}", 7 * i);
  REQUIRE(table.count_where(many) == 1429);
}

}  // namespace test
