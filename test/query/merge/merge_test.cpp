#include <algorithm>

#include "support/testing.hpp"

namespace test {
namespace {

struct Event {
  int t;
  int id;

  bool operator==(const Event&) const = default;
};

Id event_type() {
  Id type(H5Tcreate(H5T_COMPOUND, sizeof(Event)));
  ok(H5Tinsert(type, "t", offsetof(Event, t), H5T_NATIVE_INT));
  ok(H5Tinsert(type, "id", offsetof(Event, id), H5T_NATIVE_INT));
  return type;
}

// The tables "0", "1" and so on, in one file that is open for writing.
struct Runs {
  explicit Runs(const std::vector<std::vector<Event>>& runs)
      : sample([&](hid_t root) {
          for (std::size_t i = 0; i < runs.size(); ++i) {
            const peer::DatasetSpec spec{.type = type,
                                         .shape = {runs[i].size()},
                                         .chunks = {runs[i].size() / 3 + 1},
                                         .max_shape = {H5S_UNLIMITED},
                                         .tweak = H5Pset_shuffle};
            const Id dataset = peer::create_dataset(root, std::to_string(i), spec);
            if (!runs[i].empty()) peer::write_all(dataset, runs[i].data());
          }
        }) {
    while (tables.size() < runs.size()) {
      tables.emplace_back(file.object(std::to_string(tables.size())));
    }
  }

  Id type = event_type();
  Sample sample;
  h5slab::File file{sample.path(), H5SLAB_MODE_UPDATE};
  std::vector<h5slab::Table> tables;
};

h5slab_merge_options with_memory(std::size_t nbytes) {
  auto options = h5slab::defaults<h5slab_merge_options>();
  options.memory_nbytes = nbytes;
  options.threads = 3;
  return options;
}

}  // namespace

TEST_CASE("a merge is a stable sort, in any amount of memory", "[threads]") {
  for_each_seed(25, [](Random& random) {
    const bool is_descending = random.one_in(2);
    const auto is_before = [&](Event a, Event b) { return is_descending ? a.t > b.t : a.t < b.t; };
    const std::uint64_t longest = random.one_in(8) ? 20000 : 300;
    std::vector<std::vector<Event>> inputs(random.skewed(12));
    std::vector<Event> expected;
    for (std::vector<Event>& run : inputs) {
      const std::uint64_t spread = random.skewed(1000);
      run.resize(random.one_in(5) ? 0 : random.below(longest));
      for (Event& event : run) {
        event = {static_cast<int>(random.below(spread)) - 5, static_cast<int>(random.bits())};
      }
      std::ranges::sort(run, is_before);
      expected.insert(expected.end(), run.begin(), run.end());
    }
    std::ranges::stable_sort(expected, is_before);

    Runs runs(inputs);
    const std::vector<h5slab_sort_key> keys{{"t", is_descending ? 1 : 0}};
    const h5slab_merge_options options = with_memory(longest * random.skewed(3000) + 5000);
    const h5slab::Values ids = h5slab::merge(runs.tables, keys, &options).child(1);
    REQUIRE(std::ranges::equal(ids.numbers<int>(), expected, {}, {}, &Event::id));

    const h5slab::Storage storage{{random.skewed(500) + longest / 100}, {{H5SLAB_FILTER_SHUFFLE}}};
    h5slab::merge_into(runs.tables, keys, runs.file.object(), "all/merged",
                       random.one_in(2) ? &storage : nullptr, &options);
    runs.tables.clear();
    runs.file.close();
    const Id merged = runs.sample.open_with_peer("all/merged");
    std::vector<Event> found(peer::shape_of(merged)[0]);
    if (!found.empty()) ok(H5Dread(merged, runs.type, H5S_ALL, H5S_ALL, H5P_DEFAULT, found.data()));
    REQUIRE((found == expected));
  });
}

TEST_CASE("disorder is found at every row, and a merge that fails leaves nothing") {
  std::vector<Event> sorted;
  for (const int t : counting(12)) sorted.push_back({t, 0});
  const h5slab_merge_options options = with_memory(GENERATE(1, 1200, 1 << 20));
  Runs runs({sorted, sorted});
  for (std::size_t row = 1; row < sorted.size(); ++row) {
    std::vector<Event> events = sorted;
    events[row].t -= 2;
    runs.file.dataset("1").write(events.data(), events.size() * sizeof(Event));
    require_error(
        H5SLAB_ERROR_BAD_ARGUMENT,
        {"sample.h5", "\"/1\"", "\"t\" ascending", "row " + std::to_string(row) + " belongs"}, [&] {
          h5slab::merge_into(runs.tables, {{"t", 0}}, runs.file.object(), "merged", nullptr,
                             &options);
        });
    REQUIRE(runs.file.object().links().size() == 2);
  }
}

TEST_CASE("a merge refuses bad arguments, and can be cancelled") {
  const Runs runs({{{1, 1}}, {{0, 2}}});
  const h5slab::Object root = runs.file.object();
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"one table"}, [] { h5slab::merge({}, {{"t", 0}}); });
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"one key"}, [&] { h5slab::merge(runs.tables, {}); });
  require_error(H5SLAB_ERROR_NOT_FOUND, {"\"/0\"", "\"T\""},
                [&] { h5slab::merge(runs.tables, {{"T", 0}}); });
  require_error(H5SLAB_ERROR_EXISTS, {"\"1\""},
                [&] { h5slab::merge_into(runs.tables, {{"t", 0}}, root, "1"); });
  h5slab_merge_options options = with_memory(1);
  options.progress = [](std::uint64_t done, std::uint64_t, void*) { return done > 0 ? 1 : 0; };
  require_error(H5SLAB_ERROR_CANCELLED, {}, [&] {
    h5slab::merge_into(runs.tables, {{"t", 0}}, root, "new/table", nullptr, &options);
  });
  REQUIRE(root.links().size() == 2);

  std::ignore = root.create_group("old_validity");
  require_error(H5SLAB_ERROR_EXISTS, {"\"old_validity\""},
                [&] { h5slab::merge_into(runs.tables, {{"t", 0}}, root, "old"); });
}

TEST_CASE("a merged table has no name until it is whole") {
  const Runs runs({std::vector<Event>(40, {1, 1}), {{0, 2}}});
  h5slab::Object root = runs.file.object();
  h5slab_merge_options options = with_memory(1);
  options.progress_context = &root;  // It looks on as another thread would.
  options.progress = [](std::uint64_t done, std::uint64_t total, void* context) {
    const auto links = static_cast<h5slab::Object*>(context)->links();
    CHECK(std::ranges::count(links, "new", &h5slab::Entry::name) == (done == total ? 1 : 0));
    return 0;
  };
  h5slab::merge_into(runs.tables, {{"t", 0}}, root, "new", nullptr, &options);
  CHECK(root.links().size() == 3);
}

}  // namespace test
