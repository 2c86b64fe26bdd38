// The chunk cache, threads, memory limits, progress, and failing reads.

#include <algorithm>
#include <thread>

#include "support/watched_file.hpp"

namespace test {
namespace {

constexpr std::uint64_t kLineSize = 1 << 20;

peer::DatasetSpec compressed_line() {
  return {.shape = {kLineSize}, .chunks = {1 << 14}, .tweak = shuffle_and_deflate};
}

h5slab_read_report read_range(
    const h5slab::Dataset& x, std::uint64_t start, std::uint64_t count,
    h5slab_read_options options = h5slab::defaults<h5slab_read_options>()) {
  auto report = h5slab::defaults<h5slab_read_report>();
  options.report = &report;
  std::vector<int> values(count);
  x.read(values.data(), count * sizeof(int),
         {.file_space = &x.space().select_hyperslab({start}, {}, {count}), .options = &options});
  REQUIRE((values == counting(count, static_cast<int>(start))));
  return report;
}

h5slab::Dataset open_with_cache(const Sample& sample, std::size_t nbytes) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.chunk_cache_nbytes = nbytes;
  return h5slab::File(sample.path(), &options).dataset("x");
}

}  // namespace

TEST_CASE("repeated small reads decode a chunk once") {
  const Sample sample(compressed_line());
  WatchedFile watched(sample.path());
  const h5slab::File file = watched.open();
  CHECK(read_range(file.dataset("x"), 100, 10).chunks_cached == 0);
  watched.reads = 0;
  for (std::uint64_t start = 0; start < 16000; start += 1000) {
    CHECK(read_range(file.dataset("x"), start, 10).chunks_cached == 1);
  }
  CHECK(watched.reads == 0);
}

TEST_CASE("small reads of unfiltered data share system calls, and give the right values") {
  constexpr std::uint64_t kSize = 1000003;
  const Sample sample({.shape = {kSize}, .chunks = GENERATE(Extents{}, Extents{777})});
  WatchedFile watched(sample.path());
  const h5slab::Dataset x = watched.open().dataset("x");
  const auto check_range = [&](std::uint64_t start, std::uint64_t count) {
    REQUIRE(x.read<int>(x.space().select_hyperslab({start}, {}, {count})) ==
            counting(count, static_cast<int>(start)));
  };
  watched.reads = 0;
  for (std::uint64_t start = kSize - 100000; start < kSize; start += 100) check_range(start, 100);
  CHECK(watched.reads < 50);

  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    const std::uint64_t count = random.between(1, 3000);
    check_range(random.between(0, kSize - count), count);
  }
}

TEST_CASE("the chunk cache keeps to its budget, and drops the least recently used") {
  const Sample sample(compressed_line());
  const h5slab::Dataset x = open_with_cache(sample, 200000);  // Three chunks.
  const auto hits = [&](std::uint64_t chunk) {
    return read_range(x, chunk << 14, 5).chunks_cached;
  };
  CHECK(hits(0) + hits(1) + hits(2) == 0);
  CHECK(hits(0) == 1);
  CHECK(hits(3) == 0);
  CHECK(read_range(x, 0, kLineSize).chunks_cached == 0);  // Too large: it passes the cache by.
  CHECK(hits(0) + hits(2) + hits(3) == 3);
  CHECK(hits(1) == 0);

  const h5slab::Dataset uncached = open_with_cache(sample, H5SLAB_NO_CACHE);
  CHECK(read_range(uncached, 0, 5).chunks_cached + read_range(uncached, 0, 5).chunks_cached == 0);
}

TEST_CASE("datasets that are read by turns each keep their chunk") {
  const Sample sample([](hid_t file) {
    for (int i = 0; i < 10; ++i) {
      peer::write_all(
          peer::create_dataset(file, std::to_string(i),
                               {.shape = {1000}, .chunks = {1000}, .tweak = H5Pset_shuffle}),
          counting(1000).data());
    }
  });
  const h5slab::File file(sample.path());
  std::vector<h5slab::Dataset> columns;
  while (columns.size() < 10) columns.push_back(file.dataset(std::to_string(columns.size())));
  for (const std::uint64_t round : {0, 1}) {
    for (const h5slab::Dataset& column : columns) {
      CHECK(read_range(column, 100 * round, 100).chunks_cached == round);
    }
  }
}

TEST_CASE("the thread count follows the options, the environment and the memory limit") {
  const Sample sample(compressed_line());
  const h5slab::Dataset x = sample.open();
  auto options = h5slab::defaults<h5slab_read_options>();
  const ScopedEnvironment five("H5SLAB_THREADS", "5");
  CHECK(read_range(x, 0, kLineSize).threads == 5);
  CHECK(read_range(x, 0, 10).threads == 1);
  options.threads = 3;
  CHECK(read_range(x, 0, kLineSize, options).threads == 3);
  options.memory_nbytes = 1000;
  CHECK(read_range(x, 0, kLineSize, options).threads == 1);

  const ScopedEnvironment nonsense("H5SLAB_THREADS", "many");
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"H5SLAB_THREADS", "many"},
                [&] { read_range(x, 0, kLineSize); });
}

TEST_CASE("progress rises to the total on the calling thread, and can cancel") {
  struct Log {
    std::vector<std::uint64_t> done;
    bool elsewhere = false;
    std::thread::id caller = std::this_thread::get_id();
    std::size_t cancel_after = 1000000;
  } log;
  auto options = h5slab::defaults<h5slab_read_options>();
  options.threads = GENERATE(1, 4);
  options.progress_context = &log;
  options.progress = [](std::uint64_t done, std::uint64_t /*total*/, void* context) {
    Log& seen = *static_cast<Log*>(context);
    seen.elsewhere = seen.elsewhere || std::this_thread::get_id() != seen.caller;
    seen.done.push_back(done);
    return seen.done.size() > seen.cancel_after ? 1 : 0;
  };
  const Sample sample(compressed_line());
  read_range(sample.open(), 0, kLineSize, options);
  CHECK(log.done.front() == 0);
  CHECK(log.done.back() == kLineSize * sizeof(int));
  CHECK(std::ranges::is_sorted(log.done));
  CHECK(!log.elsewhere);

  log.done.clear();
  log.cancel_after = options.threads == 1 ? 2 : 0;
  require_error(H5SLAB_ERROR_CANCELLED, {"cancelled"},
                [&] { read_range(sample.open(), 0, kLineSize, options); });
}

TEST_CASE("whichever read fails, the error comes back and the handle still works") {
  const Sample sample({.shape = {300000}, .chunks = {1000}, .tweak = shuffle_and_deflate});
  auto options = h5slab::defaults<h5slab_read_options>();
  options.threads = 4;
  for (std::uint64_t nth = 1;; ++nth) {
    WatchedFile watched(sample.path());
    watched.failing_read = nth;
    std::optional<h5slab::Dataset> x;
    try {
      read_range(x.emplace(watched.open().dataset("x")), 0, 300000, options);
      REQUIRE(watched.reads < nth);
      REQUIRE(nth > 10);
      break;
    } catch (const std::runtime_error&) {
      require_error(H5SLAB_ERROR_IO, {"the planted fault"}, [] { throw; });
    }
    if (x) read_range(*x, 0, 300000, options);
  }
}

TEST_CASE("a file that shrinks during use gives an error") {
  const Sample sample({.shape = {kLineSize}});
  const h5slab::Dataset x = sample.open();
  std::filesystem::resize_file(sample.path(), 100000);
  require_error(H5SLAB_ERROR_TRUNCATED, {"truncated", "100000"},
                [&] { read_range(x, 0, kLineSize); });
}

TEST_CASE("large chunks get every thread, unless the caller limits the memory") {
  const Sample sample([](hid_t file) {
    peer::create_dataset(file, "x",
                         {.shape = {1 << 25}, .chunks = {1 << 22}, .tweak = H5Pset_shuffle});
  });
  auto options = h5slab::defaults<h5slab_read_options>();
  options.threads = 8;
  CHECK(sample.open().explain({.options = &options}).threads == 8);
  options.memory_nbytes = 100 << 20;
  CHECK(sample.open().explain({.options = &options}).threads == 3);
}

}  // namespace test
