// where and merge on a GPU, beside the host's, which other tests compare with NumPy.

#include <algorithm>
#include <cmath>

#include "capi/handles.hpp"
#include "query/device_where.hpp"
#include "support/device_reads.hpp"
#include "support/random_selection.hpp"

namespace test {
namespace {

// Two columns "f" and "n" that are sorted together, and perhaps a third, half unwritten.
struct RandomRun {
  RandomRun(Random& random, bool has_extra) {
    std::vector<std::pair<float, std::int64_t>> rows(random.one_in(5) ? 0 : random.skewed(5000));
    for (auto& row : rows) {
      row = {random.one_of({-1.5F, 0.F, 0.1F, 3.F, INFINITY}),
             random.one_of<std::int64_t>({INT64_MIN, 0, 3, INT64_MAX - 1, INT64_MAX})};
    }
    std::ranges::sort(rows);
    for (const auto& [first, second] : rows) {
      f.push_back(std::isinf(first) ? NAN : first);
      n.push_back(second);
    }
    sample.emplace([&](hid_t file) {
      const auto create = [&](const char* name, hid_t type) {
        return peer::create_dataset(
            file, name,
            {type, {rows.size()}, {random.between(50, 900)}, {H5S_UNLIMITED}, shuffle_and_deflate});
      };
      const Id floats = create("f", H5T_NATIVE_FLOAT);
      const Id integers = create("n", H5T_NATIVE_INT64);
      const Id extra = has_extra ? create("extra", H5T_NATIVE_INT) : Id();
      if (rows.empty()) return;
      peer::write_all(floats, f.data());
      peer::write_all(integers, n.data());
      if (has_extra) {
        peer::write_box(extra, {0}, {rows.size() / 2 + 1}, counting(rows.size(), 1).data());
      }
    });
  }

  [[nodiscard]] h5slab::Table table() const {
    return h5slab::Table(h5slab::File(sample->path()).object());
  }

  std::vector<float> f;
  std::vector<std::int64_t> n;
  std::optional<Sample> sample;
};

std::string random_device_condition(Random& random, int depth = 3) {
  if (depth == 0 || random.one_in(3)) {
    return random.one_of({"f == 0.1", "isnan(f)", "f <= n", "n != f", "n == 9223372036854775806",
                          "n < 1e30", "n > 1e30", "-2 < f < 3", "n < -9223372036854775807"});
  }
  return fmt::format("{}({} {} {})", random.one_of({"", "not "}),
                     random_device_condition(random, depth - 1), random.one_of({"and", "or"}),
                     random_device_condition(random, depth - 1));
}

}  // namespace

TEST_CASE("the GPU's steps pass what the host's test passes") {
  for_each_seed(100, [](Random& random) {
    const RandomRun run(random, false);
    const h5slab::Table table = run.table();
    const std::string condition = random_device_condition(random);
    CAPTURE(condition);
    const slab::Predicate predicate(condition, *table.get()->table);
    std::vector<const slab::Byte*> operands;
    for (const slab::Operand& operand : predicate.operands()) {
      operands.push_back(operand.dataset == 0 ? reinterpret_cast<const slab::Byte*>(run.f.data())
                                              : reinterpret_cast<const slab::Byte*>(run.n.data()));
    }
    const std::vector<slab::TestStep> steps = slab::steps_for(predicate, operands);
    std::vector<std::uint64_t> found;
    for (slab::Index i = 0; i < std::ssize(run.f); ++i) {
      if (slab::passes_steps(steps.data(), static_cast<int>(steps.size()), i)) found.push_back(i);
    }
    REQUIRE(std::ranges::equal(found, table.where(condition).indices.numbers<std::uint64_t>()));
  });
}

TEST_CASE("where on a GPU gives the host's hits", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  for_each_seed(100, [](Random& random) {
    auto read = h5slab::defaults<h5slab_read_options>();
    read.scratch_nbytes = random.one_of({0, 3000});
    auto options = h5slab::defaults<h5slab_where_options>();
    options.read = &read;
    const auto compare = [&](const h5slab::Table& table, const std::string& condition,
                             const h5slab::Space* space) {
      CAPTURE(condition);
      const h5slab::Where how{nullptr, space, &options};
      const h5slab::Hits found = table.where_device(condition, 0, how);
      const h5slab::Hits expected = table.where(condition, how);
      require_same_values(found.indices, expected.indices);
      require_same_values(found.values, expected.values);
    };
    compare(RandomRun(random, true).table(), random_device_condition(random), nullptr);

    const Extents shape = random_shape(random, 20000);
    const Sample sample({.shape = shape, .chunks = shape, .tweak = shuffle_and_deflate});
    const TwinSpace space = random_selection(random, shape);
    const h5slab::Dataset x = with_device_cache(sample.open(), random.one_of({0, 1 << 20}));
    for (const char* condition : {"x < 0", "x >= 0", "5 < x < 40 or x > 9000"}) {
      compare(h5slab::Table(x.object()), condition, &space.ours);
    }
  });
}

TEST_CASE("a merge on a GPU gives the host's rows, and finds disorder", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  for_each_seed(50, [](Random& random) {
    std::vector<h5slab::Table> tables;
    for (auto left = random.skewed(9); left > 0; --left) {
      tables.push_back(RandomRun(random, random.one_in(2)).table());
    }
    std::vector<h5slab_sort_key> keys{{"f", 0}, {"n", 0}};
    keys.resize(random.between(1, 2));
    require_same_values(h5slab::merge_device(tables, keys, 0), h5slab::merge(tables, keys));
  });
  const Sample ascending({.shape = {100}});
  const h5slab::Table table(ascending.open().object());
  require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"sample.h5", "row 1 belongs"},
                [&] { h5slab::merge_device({&table, 1}, {{"x", 1}}, 0); });
}

}  // namespace test
