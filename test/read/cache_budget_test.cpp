// What many files and datasets keep together, and for how long.

#include "file/options.hpp"
#include "support/testing.hpp"

namespace test {
namespace {

constexpr std::uint64_t kChunkSize = 1 << 16;  // That is 256 KiB.
constexpr std::uint64_t kChunkCount = 8;

Sample eight_chunks(const peer::Tweak& filters) {
  return Sample({.shape = {kChunkCount * kChunkSize}, .chunks = {kChunkSize}, .tweak = filters});
}

h5slab::File open_limited(const std::string& path, std::size_t nbytes) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.chunk_cache_nbytes = nbytes;
  return h5slab::File(path, &options);
}

// Reads one element in every `step`, each by itself. Returns how many came from cached chunks.
std::uint64_t sample_every(const h5slab::Dataset& x, std::uint64_t step) {
  auto report = h5slab::defaults<h5slab_read_report>();
  auto options = h5slab::defaults<h5slab_read_options>();
  options.report = &report;
  std::uint64_t hits = 0;
  for (std::uint64_t at = 0; at < kChunkCount * kChunkSize; at += step) {
    int value = -1;
    x.read(&value, sizeof value,
           {.file_space = &x.space().select_hyperslab({at}, {}, {1}), .options = &options});
    if (std::cmp_not_equal(value, at)) FAIL("the value at " << at << " is " << value);
    hits += report.chunks_cached;
  }
  return hits;
}

std::size_t cached_nbytes() {
  return slab::process_cache_budget.used_nbytes();
}

}  // namespace

TEST_CASE("many open files share one budget, and leave nothing behind") {
  const bool is_filtered = GENERATE(true, false);
  const Sample sample = eight_chunks(is_filtered ? H5Pset_shuffle : peer::Tweak());
  const std::size_t before = cached_nbytes();
  std::vector<h5slab::Dataset> datasets;
  while (datasets.size() < 20) {
    datasets.push_back(sample.open());
    for (int round = 0; round < 2; ++round) sample_every(datasets.back(), kChunkSize / 4);
    REQUIRE(cached_nbytes() - before < 17 * slab::kMiB);
  }
  CHECK(slab::default_chunk_budget()->used_nbytes() > 14 * slab::kMiB);
  if (is_filtered) CHECK(sample_every(datasets.back(), kChunkSize) == kChunkCount);
  CHECK(sample_every(datasets.front(), kChunkSize) == 0);
  datasets.clear();
  CHECK(cached_nbytes() == before);
}

TEST_CASE("datasets that are read by turns keep their current chunks") {
  const Sample sample({.shape = {1 << 18}, .chunks = {1 << 18}, .tweak = H5Pset_shuffle});
  std::vector<h5slab::Dataset> datasets;
  while (datasets.size() < 24) datasets.push_back(sample.open());
  auto report = h5slab::defaults<h5slab_read_report>();
  auto options = h5slab::defaults<h5slab_read_options>();
  options.report = &report;
  for (std::uint64_t row = 0; row < 4; ++row) {
    for (const h5slab::Dataset& x : datasets) {
      int value = -1;
      x.read(&value, sizeof value,
             {.file_space = &x.space().select_hyperslab({row}, {}, {1}), .options = &options});
      REQUIRE(std::cmp_equal(value, row));
      if (row >= 2) REQUIRE(report.chunks_cached == 1);
    }
  }
}

TEST_CASE("a caller's limit holds for all datasets of a file together") {
  const Sample sample = eight_chunks(GENERATE(peer::Tweak(H5Pset_shuffle), peer::Tweak()));
  const std::size_t before = cached_nbytes();
  const h5slab::File file = open_limited(sample.path(), slab::kMiB);
  std::vector<h5slab::Dataset> datasets;
  while (datasets.size() < 12) {
    datasets.push_back(file.dataset("x"));
    for (int round = 0; round < 2; ++round) sample_every(datasets.back(), 2 * kChunkSize);
  }
  CHECK(cached_nbytes() - before > slab::kMiB / 2);
  CHECK(cached_nbytes() - before < slab::kMiB + 128 * slab::kKiB);  // The rest is metadata.
}

TEST_CASE("a larger limit gives a file and those that it links to room of their own") {
  const Sample sample = eight_chunks(H5Pset_shuffle);
  constexpr int kCopies = 20;  // They hold 40 MiB.
  const peer::TemporaryFolder folder;
  const Sample links([&](hid_t file) {
    for (int i = 0; i < kCopies; ++i) {
      const std::string name = std::to_string(i);
      std::filesystem::copy_file(sample.path(), folder / name);
      ok(H5Lcreate_external((folder / name).c_str(), "x", file, name.c_str(), H5P_DEFAULT,
                            H5P_DEFAULT));
    }
  });
  const std::size_t limit = GENERATE(20, 48) * slab::kMiB;
  const h5slab::File file = open_limited(links.path(), limit);
  std::vector<h5slab::Dataset> datasets;
  while (datasets.size() < kCopies) {
    datasets.push_back(file.dataset(std::to_string(datasets.size())));
    sample_every(datasets.back(), kChunkSize);
  }
  CHECK(cached_nbytes() < slab::kMiB);
  std::uint64_t hits = 0;
  for (const h5slab::Dataset& x : datasets) hits += sample_every(x, kChunkSize);
  CHECK(hits == (limit > 40 * slab::kMiB ? kCopies * kChunkCount : 0));
}

TEST_CASE("a refresh or an edit drops what was cached before it") {
  const Sample sample = eight_chunks(H5Pset_shuffle);
  const std::size_t before = cached_nbytes();
  auto options = h5slab::defaults<h5slab_file_options>();
  options.mode = GENERATE(H5SLAB_MODE_READ, H5SLAB_MODE_UPDATE);
  const h5slab::File file(sample.path(), &options);
  h5slab::Dataset x = file.dataset("x");
  sample_every(x, kChunkSize);
  CHECK(cached_nbytes() - before > 2 * slab::kMiB);
  if (options.mode == H5SLAB_MODE_READ) {
    x.refresh();
  } else {
    std::ignore = file.object().create_group("g").links();
  }
  CHECK(cached_nbytes() - before < 64 * slab::kKiB);
  CHECK(sample_every(x, kChunkSize) == 0);
}

}  // namespace test
