#include "support/cache_checks.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include "support/device_reads.hpp"
#include "support/validity_checks.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

constexpr std::uint64_t kCachedChunkSize = 1000;
constexpr std::uint64_t kCachedChunkNbytes = kCachedChunkSize * sizeof(int);

// Reads whole chunks of a dataset that counts from 0, and throws unless the values are right.
std::optional<std::uint64_t> read_chunks(const CacheReader& read, const h5slab::Dataset& x,
                                         std::uint64_t first, std::uint64_t count) {
  ByteVector found(count * kCachedChunkNbytes);
  h5slab::Space space = x.space();
  space.select_hyperslab({first * kCachedChunkSize}, {1}, {count * kCachedChunkSize});
  const auto hits = read(x, {.file_space = &space}, found);
  const std::vector<int> expected =
      counting(count * kCachedChunkSize, static_cast<int>(first * kCachedChunkSize));
  if (std::memcmp(found.data(), expected.data(), found.size()) != 0) {
    throw std::logic_error("the values are wrong");
  }
  return hits;
}

peer::DatasetSpec forty_chunks() {
  return {
      .shape = {40 * kCachedChunkSize}, .chunks = {kCachedChunkSize}, .tweak = shuffle_and_deflate};
}

}  // namespace

void check_random_cached_reads(const CacheReader& read, int count) {
  std::uint64_t hits = 0;
  std::size_t budget_nbytes = 0;
  const Reader twice = [&](const h5slab::Dataset& dataset, const h5slab::Read& how,
                           ByteVector& buffer) {
    const h5slab::Dataset cached = with_device_cache(dataset, budget_nbytes);
    ByteVector when_loading = buffer;
    read(cached, how, when_loading);
    hits += read(cached, how, buffer).value_or(0);
    require_same(when_loading, buffer);
  };
  for_each_seed(count, [&](Random& random) {
    budget_nbytes = random.one_in(2) ? 1 << 26 : random.skewed(1 << 20);
    compare_random_reads(random, twice);
    if (random.one_in(4)) compare_random_packed_reads(random, twice);
    if (random.one_in(4)) check_random_validity(random, twice);
  });
  CHECK(hits > 0);
}

void check_every_storage_is_cached(const CacheReader& read) {
  const Sample zoo(write_zoo, peer::Format::latest);
  const Sample tiled({.shape = {3, 500, 600}});
  std::vector<h5slab::Dataset> datasets;
  datasets.push_back(tiled.open());
  const h5slab::Object group = h5slab::File(zoo.path()).object("storage");
  for (const h5slab::Entry& link : group.links()) {
    datasets.push_back(zoo.open("storage/" + link.name));
  }
  for (const h5slab::Dataset& plain : datasets) {
    INFO(plain.object().info().path);
    const h5slab::Dataset x = with_device_cache(plain, 1 << 26);
    const h5slab_read_report planned = plain.explain();
    ByteVector expected(planned.returned_nbytes);
    read_on_host(plain, {}, expected);
    for (const bool is_loaded : {false, true}) {
      ByteVector found(expected.size());
      const std::uint64_t hits = read(x, {}, found).value_or(0);
      require_same(found, expected);
      CHECK((hits > 0) == (is_loaded && planned.chunks_touched > planned.chunks_unwritten));
    }
  }
}

void check_eviction(const CacheReader& read) {
  const Sample sample(forty_chunks());
  const h5slab::Dataset x = with_device_cache(sample.open(), 8 * kCachedChunkNbytes);
  CHECK(read_chunks(read, x, 0, 8) == 0);
  CHECK(read_chunks(read, x, 0, 8) == 8);
  CHECK(read_chunks(read, x, 0, 9) == std::nullopt);  // It does not fit, and evicts nothing.
  CHECK(read_chunks(read, x, 0, 2) == 2);
  CHECK(read_chunks(read, x, 20, 2) == 0);  // In place of 2 and 3, the least recently used.
  CHECK(read_chunks(read, x, 4, 4) == 4);
  CHECK(read_chunks(read, x, 0, 2) == 2);
  CHECK(read_chunks(read, x, 20, 2) == 2);
  CHECK(read_chunks(read, x, 0, 4) == 2);

  h5slab::Dataset refreshed = with_device_cache(x, 8 * kCachedChunkNbytes);
  CHECK(read_chunks(read, refreshed, 0, 8) == 0);
  refreshed.refresh();
  CHECK(read_chunks(read, refreshed, 0, 8) == 0);
}

void check_cache_follows_writes(const CacheReader& read, int count) {
  for_each_seed(count, [&](Random& random) {
    const Sample sample({.shape = {200},
                         .chunks = {30},
                         .max_shape = {H5S_UNLIMITED},
                         .tweak = random.one_in(2) ? shuffle_and_deflate : peer::Tweak()});
    auto options = h5slab::defaults<h5slab_file_options>();
    options.mode = H5SLAB_MODE_UPDATE;
    options.device_cache_nbytes = 1 << 20;
    const h5slab::File file(sample.path(), &options);
    const h5slab::Dataset x = file.dataset("x");
    const h5slab::Dataset in_another_open = with_device_cache(x, 1 << 20);
    std::vector<int> model = counting(200);
    std::vector<int> committed = model;
    for (int step = 1; step <= 25; ++step) {
      for (const h5slab::Dataset* dataset : {&x, &in_another_open}) {
        for (const bool is_loaded : {false, true}) {
          ByteVector found(model.size() * sizeof(int));
          const std::uint64_t hits = read(*dataset, {}, found).value();
          REQUIRE(std::memcmp(found.data(), model.data(), found.size()) == 0);
          if (is_loaded) REQUIRE(hits > 0);
        }
      }
      const std::uint64_t action = random.below(8);
      if (action == 0) {
        file.commit();
        committed = model;
      } else if (action == 1) {
        file.rollback();
        model = committed;
      } else if (action <= 3) {
        model.resize(random.between(1, 300));
        x.resize({model.size()});
      } else {
        const std::uint64_t first = random.below(model.size());
        const std::vector<int> values = counting(random.skewed(model.size() - first), 1000 * step);
        x.write(values, &x.space().select_hyperslab({first}, {1}, {values.size()}));
        std::ranges::copy(values, &model[first]);
      }
    }
  });
}

void check_threads_share_a_small_cache(const CacheReader& read) {
  constexpr int kThreads = 4;
  constexpr int kRounds = 40;
  const Sample sample(forty_chunks());
  const h5slab::Dataset x = with_device_cache(sample.open(), 12 * kCachedChunkNbytes);
  std::atomic<int> right = 0;
  std::atomic<std::uint64_t> hits = 0;
  std::vector<std::jthread> threads(kThreads);
  for (int t = 0; t < kThreads; ++t) {
    threads[t] = std::jthread([&, t] {
      Random random(t);
      for (int round = 0; round < kRounds; ++round, ++right) {
        hits += read_chunks(read, x, random.below(20), random.between(1, 8)).value_or(0);
      }
    });
  }
  threads.clear();
  CHECK(right == kThreads * kRounds);
  CHECK(hits > 0);
}

}  // namespace test
