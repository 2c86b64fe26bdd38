#include <algorithm>
#include <numeric>

#include "support/file_comparison.hpp"
#include "support/watched_file.hpp"

namespace test {
namespace {

void require_index(const Sample& sample, h5slab_chunk_index kind) {
  REQUIRE(sample.open().info().chunk_index == kind);
  require_same_file(sample.path());
}

peer::Tweak deflate_if(bool is_wanted) {
  return is_wanted ? shuffle_and_deflate : peer::Tweak();
}

}  // namespace

TEST_CASE("edge chunks may be stored unfiltered") {
  const Sample sample({.shape = {10},
                       .chunks = {4},
                       .tweak =
                           [](hid_t creation) {
                             ok(H5Pset_shuffle(creation));
                             ok(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
                           }},
                      peer::Format::latest);
  CHECK(sample.open().read<int>() == counting(10));
  CHECK(sample.open().find_chunk({7}).skipped_filters == 0);
  CHECK(sample.open().find_chunk({9}).skipped_filters == 1);
}

// With libhdf5 2, the filtered cases have layout message 5, which stores sizes at full width.
TEST_CASE("fixed arrays are paged past 1024 chunks") {
  const std::uint64_t count = GENERATE(1024, 1025, 3000);
  const Sample sample({.shape = {count}, .chunks = {1}, .tweak = deflate_if(GENERATE(false, true))},
                      peer::Format::latest);
  require_index(sample, H5SLAB_INDEX_FIXED_ARRAY);
  CHECK(sample.open().read<int>() == counting(count));
}

TEST_CASE("extensible arrays change geometry as they grow") {
  const std::uint64_t count = GENERATE(4, 21, 245, 140000);
  const Sample sample({.shape = {count},
                       .chunks = {1},
                       .max_shape = {H5S_UNLIMITED},
                       .tweak = deflate_if(count == 245)},
                      peer::Format::latest);
  REQUIRE(sample.open().info().chunk_index == H5SLAB_INDEX_EXTENSIBLE_ARRAY);
  CHECK((sample.open().read<int>() == counting(count)));
}

TEST_CASE("index slots count over the maximum shape, the unlimited axis first") {
  const bool is_early = GENERATE(false, true);
  const Extents max_shape =
      GENERATE(Extents{4, 8}, Extents{4, H5S_UNLIMITED}, Extents{H5S_UNLIMITED, 8},
               Extents{H5S_UNLIMITED, H5S_UNLIMITED});
  const Sample sample({.shape = {4, 4},
                       .chunks = {2, 2},
                       .max_shape = max_shape,
                       .tweak =
                           [&](hid_t creation) {
                             if (is_early) ok(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
                           }},
                      peer::Format::latest);
  CHECK(sample.open().read<int>() == counting(16));
  require_same_file(sample.path());
}

TEST_CASE("every index finds a few chunks among millions, and lists just those") {
  for_each_seed(24, [](Random& random) {
    constexpr std::uint64_t kRows = 1500000;
    const Extents max_shape{random.one_of<std::uint64_t>({kRows, H5S_UNLIMITED, H5S_UNLIMITED}),
                            random.one_of<std::uint64_t>({2, 3, H5S_UNLIMITED})};
    std::map<Extents, int> written;
    while (written.size() < 40) {
      written[{random.skewed(kRows) - 1, random.below(2)}] =
          static_cast<int>(random.below(1000)) + 1;
    }
    const Sample sample(
        [&](hid_t file) {
          const Id x = peer::create_dataset(file, "x",
                                            {.shape = {kRows, 2},
                                             .chunks = {1, 1},
                                             .max_shape = max_shape,
                                             .tweak = deflate_if(random.one_in(2))});
          for (const auto& [place, value] : written) peer::write_box(x, place, {1, 1}, &value);
        },
        random.one_in(5) ? peer::Format::earliest : peer::Format::latest);

    WatchedFile watched(sample.path());
    const h5slab::Dataset x = watched.open().dataset("x");
    const auto value_at = [&](const Extents& place) {
      return x.read<int>(x.space().select_points(place)).at(0);
    };
    value_at(written.rbegin()->first);
    CHECK(watched.reads < 20);
    std::map<Extents, int> found;
    x.visit_chunks([&](const h5slab_chunk_info& chunk) {
      found[{chunk.start[0], chunk.start[1]}] = value_at({chunk.start[0], chunk.start[1]});
    });
    REQUIRE(found == written);
    for (int i = 0; i < 200; ++i) {
      const Extents place{random.skewed(kRows) - 1, random.below(2)};
      REQUIRE(value_at(place) == (written.contains(place) ? written[place] : 0));
    }
  });
}

TEST_CASE("every index finds many chunks at once, in a round for each of its levels") {
  constexpr std::uint64_t kRows = 100000;
  const auto layout = GENERATE(table<Extents, peer::Format>({
      {{kRows, 2}, peer::Format::earliest},
      {{kRows, 2}, peer::Format::latest},
      {{H5S_UNLIMITED, 2}, peer::Format::latest},
      {{kRows, H5S_UNLIMITED}, peer::Format::latest},
      {{H5S_UNLIMITED, H5S_UNLIMITED}, peer::Format::latest},
  }));
  const auto& max_shape = std::get<Extents>(layout);
  const auto format = std::get<peer::Format>(layout);
  CAPTURE(max_shape, format);
  for_each_seed(2, [&](Random& random) {
    std::vector<int> expected(2 * kRows, 0);
    const Sample sample(
        [&](hid_t file) {
          const Id x = peer::create_dataset(
              file, "x", {.shape = {kRows, 2}, .chunks = {1, 1}, .max_shape = max_shape});
          for (int box = 0; box < 40; ++box) {
            const std::uint64_t rows = random.between(1, 200);
            const std::uint64_t first = random.skewed(kRows - rows) - 1;
            const std::span values = std::span(expected).subspan(2 * first, 2 * rows);
            std::iota(values.begin(), values.end(), static_cast<int>(2 * first + 1));
            peer::write_box(x, {first, 0}, {rows, 2}, values.data());
          }
        },
        format);
    REQUIRE((sample.open().read<int>() == expected));

    Extents places;
    std::vector<int> at_places;
    while (at_places.size() < 300) {
      const std::uint64_t offset =
          (random.one_in(2) ? random.skewed(2 * kRows) - 1 : random.below(2 * kRows));
      places.insert(places.end(), {offset / 2, offset % 2});
      at_places.push_back(expected[offset]);
    }
    WatchedFile watched(sample.path());
    const h5slab::Dataset x = watched.open().dataset("x");
    auto options = h5slab::defaults<h5slab_read_options>();
    options.threads = 1;
    h5slab::Space points = x.space();
    points.select_points(places);
    std::vector<int> found(at_places.size(), -1);
    watched.rounds = 0;
    x.read(found.data(), found.size() * sizeof(int), {.file_space = &points, .options = &options});
    REQUIRE(found == at_places);
    CHECK(watched.rounds <= 5);  // The header and three levels come before the data.
  });
}

TEST_CASE("6,000,000 chunks of one element take little memory") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  skip("a sanitizer's own memory would be counted");
#else
  constexpr std::uint64_t kCount = 6000000;
  const bool is_full = is_full_run();
  // Implicit chunks need no entries, which libhdf5 takes a minute to write.
  const Sample sample(
      [&](hid_t file) {
        const Id x =
            peer::create_dataset(file, "x",
                                 {.type = H5T_NATIVE_DOUBLE,
                                  .shape = {kCount},
                                  .chunks = {1},
                                  .tweak = [](hid_t creation) {
                                    const double fill = 0.5;
                                    ok(H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &fill));
                                    ok(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
                                  }});
        peer::write_box(x, {kCount - 3}, {3}, counting(3).data(), H5T_NATIVE_INT);
      },
      is_full ? peer::Format::earliest : peer::Format::latest);
  CHECK(succeeds_in_child([&] {
    std::vector<double> values(kCount, -1);
    const std::uint64_t before = peak_resident_nbytes();
    sample.open().read(values.data(), kCount * sizeof(double));
    return peak_resident_nbytes() - before < 64 << 20 &&
           std::ranges::count(values, 0.5) == kCount - 3 && values.back() == 2;
  }));
#endif
}

}  // namespace test
