#include <algorithm>

#include "support/random_selection.hpp"
#include "support/spelling.hpp"
#include "support/watched_file.hpp"
#include "support/zoo.hpp"

namespace test {
namespace {

void append_batch(const h5slab_batch& batch, std::vector<int>& values) {
  if (batch.first != values.size() || batch.data_nbytes != batch.count * sizeof(int)) {
    throw std::logic_error("the batch is out of place");
  }
  const auto* data = static_cast<const int*>(batch.data);
  values.insert(values.end(), data, data + batch.count);
}

std::vector<int> rest_of(h5slab::Batches& batches, std::vector<int> values = {}) {
  while (const auto batch = batches.next()) append_batch(*batch, values);
  return values;
}

std::uint64_t nbytes_of(const h5slab::Values& values) {
  std::uint64_t nbytes =
      values.info().data_nbytes + (values.info().offsets != nullptr ? 8 * values.size() : 0);
  for (std::size_t i = 0; i < values.info().child_count; ++i) nbytes += nbytes_of(values.child(i));
  return nbytes;
}

}  // namespace

TEST_CASE("batches of any selection make up what libhdf5 selects", "[threads]") {
  for_each_seed(300, [](Random& random) {
    const Extents shape = random_shape(random, random.skewed(5000) + 30);
    Extents chunks;
    for (const std::uint64_t extent : shape) {
      chunks.push_back(random.between((extent + 7) / 8, extent));
    }
    const Sample sample({.shape = shape, .chunks = chunks, .tweak = H5Pset_shuffle});
    const TwinSpace space = random_selection(random, shape);
    const std::size_t limit = random.skewed(4 * space.count() + 8) + space.count() / 20;
    CAPTURE(space.description, limit);
    h5slab::Batches batches = sample.open().batches(limit, {.file_space = &space.ours});
    std::vector<int> values;
    while (const auto batch = batches.next()) {
      if (batch->count > 1 && batch->data_nbytes > limit) FAIL("the batch is too large");
      append_batch(*batch, values);
    }
    REQUIRE(std::ranges::equal(values, peer::selected_offsets(space.theirs)));
    REQUIRE(!batches.next());
  });
}

TEST_CASE("batches end with chunks") {
  const Sample sample({.shape = {1000, 100}, .chunks = {64, 30}, .tweak = H5Pset_shuffle});
  const h5slab::Dataset x = sample.open();
  const bool backwards = GENERATE(false, true);
  h5slab::Batches batches = x.batches(
      150 * 400,
      {.file_space = &x.space().select_axes(
           {{backwards ? 999U : 0U, backwards ? -1 : 1, 1000, nullptr}, {0, 1, 100, nullptr}})});
  while (const auto batch = batches.next()) {
    const std::uint64_t rows = (batch->first + batch->count) / 100;
    CHECK((rows == 1000 || (backwards ? 1000 - rows : rows) % 64 == 0));
  }
}

TEST_CASE("data far larger than memory streams through") {
  constexpr std::uint64_t kVast = std::uint64_t{1} << 40;
  const Sample sample(
      [](hid_t file) { peer::create_dataset(file, "x", {.shape = {kVast}, .chunks = {1 << 18}}); });
  CHECK(succeeds_in_child([&] {
    const std::uint64_t before = peak_resident_nbytes();
    h5slab::Batches batches = sample.open().batches(1 << 22);
    for (int i = 0; i < 100; ++i) batches.next();
    return batches.next().value().first == 100 << 20 && peak_resident_nbytes() - before < 64 << 20;
  }));
}

TEST_CASE("batches of strings and lists keep to the limit") {
  const Sample sample(write_zoo);
  for (const std::string name : {"text", "list", "nested", "record", "records"}) {
    const h5slab::Dataset x = sample.open("variable/" + name);
    for (const std::size_t limit : {1, 40, 100, 300, 100000}) {
      CAPTURE(name, limit);
      std::string spelled;
      for (h5slab::Batches batches = x.batches(limit); const auto batch = batches.next();) {
        const auto values = h5slab::Values::share(batch->values);
        CHECK(values.size() == batch->count);
        CHECK((batch->count == 1 || nbytes_of(values) <= limit));
        spelled += spell_ours(x.object(), values);
      }
      CHECK(spelled == spell_ours(x.object(), x.read_values()));
    }
  }
}

TEST_CASE("after a failed batch, the next call tries it again", "[threads]") {
  const Sample sample({.shape = {10000}, .chunks = {1000}});
  WatchedFile watched(sample.path());
  const h5slab::Dataset x = watched.open().dataset("x");
  watched.failing_read = watched.reads + 5;
  h5slab::Batches batches = x.batches(4000);
  std::vector<int> values;
  require_error(H5SLAB_ERROR_IO, {"the planted fault"}, [&] {
    while (const auto batch = batches.next()) append_batch(*batch, values);
  });
  CHECK(!values.empty());
  CHECK(rest_of(batches, values) == counting(10000));
}

TEST_CASE("a bad request for batches is refused at once, and progress can cancel them") {
  const Sample sample({.shape = {100}});
  const h5slab::Space longer({101});
  const auto text = h5slab::Type::string();
  require_error(H5SLAB_ERROR_OUT_OF_RANGE, {},
                [&] { (void)sample.open().batches(0, {.file_space = &longer}); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"no conversion"},
                [&] { (void)sample.open().batches(0, {.memory_type = &text}); });
  auto options = h5slab::defaults<h5slab_read_options>();
  options.progress = [](std::uint64_t done, std::uint64_t total, void*) {
    return done >= total / 2 ? 1 : 0;
  };
  h5slab::Batches batches = sample.open().batches(40, {.options = &options});
  require_error(H5SLAB_ERROR_CANCELLED, {}, [&] { rest_of(batches); });
}

TEST_CASE("a forked child goes on with its parent's batches") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  skip("the sanitizers' own locks do not survive a fork among threads");
#else
  const Sample sample({.shape = {1000000}, .chunks = {10000}, .tweak = shuffle_and_deflate});
  h5slab::Batches batches = sample.open().batches(1 << 20);
  std::vector<int> values;
  append_batch(batches.next().value(), values);
  CHECK(succeeds_in_child([&] { return rest_of(batches, values) == counting(1000000); }));
  CHECK((rest_of(batches, values) == counting(1000000)));
#endif
}

}  // namespace test
