// where and merge on a GPU, beside the host's, which other tests compare with NumPy.

#include <algorithm>
#include <cmath>

#include "capi/common/handles.hpp"
#include "query/where/device_scan_plan.hpp"
#include "select/selection_part.hpp"
#include "support/device_reads.hpp"
#include "support/random_dataset.hpp"

namespace test {
namespace {

struct RunRow {
  std::int64_t n;
  float f;
  std::array<std::int16_t, 3> grid;
};

Id run_row_type() {
  Id type(H5Tcreate(H5T_COMPOUND, sizeof(RunRow)));
  const Id grid(H5Tarray_create2(H5T_NATIVE_INT16, 1, peer::Sizes({3})));
  ok(H5Tinsert(type, "n", offsetof(RunRow, n), H5T_NATIVE_INT64));
  ok(H5Tinsert(type, "f", offsetof(RunRow, f), H5T_NATIVE_FLOAT));
  ok(H5Tinsert(type, "grid", offsetof(RunRow, grid), grid));
  return type;
}

// With many equal keys, and NaN last.
std::vector<RunRow> sorted_run_rows(Random& random, bool f_descends) {
  std::vector<RunRow> rows(random.one_in(5) ? 0 : random.skewed(5000));
  for (RunRow& row : rows) {
    row = {random.one_of<std::int64_t>({INT64_MIN, 0, 3, INT64_MAX - 1, INT64_MAX}),
           random.one_of({-1.5F, -0.F, 0.F, 0.1F, 3.F, INFINITY, NAN}),
           {1, static_cast<std::int16_t>(random.bits()), 3}};
  }
  std::ranges::sort(rows, {}, [&](const RunRow& row) {
    const float f = std::isnan(row.f) ? 0 : row.f;
    return std::tuple(std::isnan(row.f), f_descends ? -f : f, row.n);
  });
  return rows;
}

// The table "t", sorted by "f" and then "n". It is either a compound with "grid" too; or a group,
// whose columns have chunks of different lengths, and perhaps an "extra" that is half unwritten.
Sample random_run(Random& random, bool f_descends = false) {
  const std::vector<RunRow> rows = sorted_run_rows(random, f_descends);
  return Sample([&](hid_t file) {
    const auto create = [&](hid_t parent, const char* name, hid_t type, const void* data,
                            std::uint64_t count) {
      const Id dataset = peer::create_dataset(
          parent, name,
          {type, {rows.size()}, {random.between(50, 1500)}, {H5S_UNLIMITED}, shuffle_and_deflate});
      if (count > 0) peer::write_box(dataset, {0}, {count}, data);
    };
    if (random.one_in(3)) return create(file, "t", run_row_type(), rows.data(), rows.size());
    std::vector<float> f(rows.size());
    std::vector<std::int64_t> n(rows.size());
    std::ranges::transform(rows, f.begin(), &RunRow::f);
    std::ranges::transform(rows, n.begin(), &RunRow::n);
    const Id group = peer::create_group(file, "t");
    create(group, "f", H5T_NATIVE_FLOAT, f.data(), f.size());
    create(group, "n", H5T_NATIVE_INT64, n.data(), n.size());
    if (random.one_in(2))
      create(group, "extra", H5T_NATIVE_INT, counting(n.size(), 1).data(), n.size() / 2);
  });
}

h5slab::Table table_with_cache(const Sample& sample, const char* name, std::size_t cache_nbytes) {
  auto options = h5slab::defaults<h5slab_file_options>();
  options.device_cache_nbytes = cache_nbytes;
  return h5slab::Table(h5slab::File(sample.path(), &options).object(name));
}

std::string random_device_condition(Random& random, int depth = 3) {
  if (depth == 0 || random.one_in(3)) {
    return random.one_of({"f == 0.1", "isnan(f)", "f <= n", "n != f", "n < f", "f > 0",
                          "n == 9223372036854775806", "n < 1e30", "n > 1e30", "-2 < f < 3",
                          "n < -9223372036854775807", "(1 < 2 and n >= 0)"});
  }
  return fmt::format("{}({} {} {})", random.one_of({"", "not "}),
                     random_device_condition(random, depth - 1), random.one_of({"and", "or"}),
                     random_device_condition(random, depth - 1));
}

// One thread plays the warps, and host memory the device chunk cache. Returns how many ranges it
// tested in place; none if the GPU would copy the numbers first.
std::optional<slab::Index> require_hosts_hits_in_place(const h5slab::Table& table,
                                                       const std::string& condition,
                                                       const h5slab::Space& space) {
  CAPTURE(condition);
  const slab::Table& own = *table.get()->table;
  const slab::Predicate predicate(condition, own);
  slab::DeviceCache::Leases leases;
  const auto visit_tiles = [&](const slab::Transfer& transfer, slab::BufferOutput& output) {
    return deliver_from_cache_on_host(transfer, output, &leases).has_value();
  };
  std::vector<slab::NumberRuns> operands;
  for (const slab::Operand& operand : predicate.operands()) {
    auto runs = slab::find_resident_numbers(own.datasets()[operand.dataset], operand,
                                            space.get()->space, visit_tiles);
    if (!runs) return std::nullopt;
    operands.push_back(*std::move(runs));
  }
  const slab::DeviceScanPlan plan(predicate, operands);
  const slab::ScanView scan = plan.view();
  std::vector<slab::Index> ordinals;
  for (slab::Index i = 0; i < scan.strip_count * slab::kWarpSize; ++i) {
    const slab::WarpStrip strip = scan.strip(i / slab::kWarpSize);
    const auto lane = static_cast<int>(i % slab::kWarpSize);
    for (std::uint32_t word = scan.mark(strip, lane); word != 0; word &= word - 1) {
      ordinals.push_back(strip.first_ordinal + std::countr_zero(word) * slab::kWarpSize + lane);
    }
  }
  std::ranges::sort(ordinals);
  const auto flat_index = [&](slab::Index ordinal) {
    const slab::Space& selected = space.get()->space;
    std::uint64_t index = 0;
    for (std::size_t axis = 0; const slab::Index at : slab::selected_element(
                                   selected.selection(), selected.shape(), ordinal)) {
      index = index * selected.shape()[axis++] + at;
    }
    return index;
  };
  const h5slab::Hits expected = table.where(condition, {.file_space = &space});
  REQUIRE(std::ranges::equal(ordinals, expected.indices.numbers<std::uint64_t>(), {}, flat_index));
  return scan.range_count;
}

void require_hosts_hits(const h5slab::Table& table, const std::string& condition,
                        const h5slab::Space* space, std::size_t scratch_nbytes) {
  CAPTURE(condition, scratch_nbytes);
  auto read = h5slab::defaults<h5slab_read_options>();
  read.scratch_nbytes = scratch_nbytes;
  auto options = h5slab::defaults<h5slab_where_options>();
  options.read = &read;
  const h5slab::Where how{nullptr, space, &options};
  const h5slab::Hits found = table.where_device(condition, 0, how);
  const h5slab::Hits expected = table.where(condition, how);
  require_same_values(found.indices, expected.indices);
  require_same_values(found.values, expected.values);
}

}  // namespace

TEST_CASE("the GPU's test of resident columns passes what the host's does") {
  for_each_seed(60, [](Random& random) {
    const Sample sample = random_run(random);
    const h5slab::Table table = table_with_cache(sample, "t", 1 << 20);
    h5slab::Space space = table.space();
    const std::uint64_t rows = space.selected_count();
    if (rows == 0) return;
    const std::uint64_t start = random.below(rows / 2 + 1);
    const std::uint64_t stride = random.one_of({1, 1, 3});
    space.select_hyperslab({start}, {stride}, {(rows - start + stride - 1) / stride});
    REQUIRE(require_hosts_hits_in_place(table, random_device_condition(random), space));
  });
}

TEST_CASE("resident numbers of every type are tested in place, unless they need a copy") {
  const auto ranges = [](const Sample& sample, std::size_t cache_nbytes = 1 << 20) {
    const h5slab::Table table = table_with_cache(sample, "x", cache_nbytes);
    return require_hosts_hits_in_place(table, "5 < x < 40 or x >= 127", table.space());
  };
  for (const NumberType& type : number_types()) {
    REQUIRE(ranges(Sample({type.little, {2100}, {70}})) == 1);
  }
  REQUIRE(ranges(Sample({.shape = {9, 50}, .chunks = {4, 30}})) == 18);
  REQUIRE(!ranges(Sample({.shape = {600, 4}, .chunks = {100, 2}})));
  REQUIRE(!ranges(Sample({H5T_STD_I32BE, {100}, {10}})));
  REQUIRE(!ranges(Sample({.shape = {100}, .chunks = {10}}), 399));
  REQUIRE(!ranges(Sample([](hid_t file) { peer::create_dataset(file, "x", {.shape = {9}}); })));
}

TEST_CASE("the GPU's test has room for the deepest condition") {
  const Sample sample({.shape = {100}});
  const h5slab::Table table = table_with_cache(sample, "x", 1 << 20);
  std::string condition = "x == 70 or x != 1 and 9 != x != 8";
  for (int i = 0; i < slab::kMaxConditionDepth; ++i) {
    condition = fmt::format("x == {} or x != {} and ({})", i + 20, i, condition);
  }
  REQUIRE(require_hosts_hits_in_place(table, condition, table.space()));
}

TEST_CASE("where on a GPU gives the host's hits in a table", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  for_each_seed(100, [](Random& random) {
    const Sample sample = random_run(random);
    const h5slab::Table table = table_with_cache(sample, "t", random.one_of({0, 20000, 1 << 20}));
    for (int round = 0; round < 2; ++round) {
      require_hosts_hits(table, random_device_condition(random), nullptr, random.one_of({0, 700}));
    }
  });
}

TEST_CASE("where on a GPU heeds validity bits as the host does", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  const Sample sample([](hid_t file) {
    peer::write_all(peer::create_dataset(file, "x", {.shape = {80}}), counting(80).data());
    const Id bits =
        peer::create_dataset(peer::create_group(file, "x_validity"), "x", {H5T_STD_U8LE, {10}});
    peer::write_all(bits, counting(10).data(), H5T_NATIVE_INT);
  });
  for (const char* condition : {"x < 30", "x != 8", "isnan(x)", "x > 99"}) {
    require_hosts_hits(table_with_cache(sample, "x", 1 << 20), condition, nullptr, 0);
  }
}

// Those samples have any type, layout and filters, and unwritten chunks.
TEST_CASE("where on a GPU gives no hits, all or some, in any selection", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  for_each_seed(60, [](Random& random) {
    with_random_sample(random, [&](const Sample& sample) {
      const h5slab::Table table = table_with_cache(sample, "x", random.one_of({0, 1 << 24}));
      const Extents shape = peer::shape_of(sample.open_with_peer());
      const TwinSpace space = random_selection(random, shape);
      const auto scratch_nbytes = random.one_of<std::size_t>({0, peer::product(shape) / 5 + 8});
      for (const char* condition : {"x > inf", "x != nan", "5 < x < 40 or x > 9000"}) {
        require_hosts_hits(table, condition, random.one_in(3) ? nullptr : &space.ours,
                           scratch_nbytes);
      }
    });
  });
}

TEST_CASE("where on a GPU makes no copy of resident chunks, and can be cancelled",
          "[gpu][racecheck]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  constexpr std::uint64_t kSize = 1 << 23;
  constexpr std::uint64_t kNbytes = kSize * sizeof(int);
  const Sample sample({.shape = {kSize}, .chunks = {100000}});
  const h5slab::Table table = table_with_cache(sample, "x", 2 * kNbytes);
  require_hosts_hits(table, "x != 5000000", nullptr, 0);
  const std::uint64_t resident_nbytes = h5slab::device_usage().device_nbytes;
  h5slab::check(h5slab_device_reset_peaks());
  require_hosts_hits(table, "x < 3 or x > 8388000", nullptr, 0);
  CHECK(h5slab::device_usage().peak_device_nbytes < resident_nbytes + kNbytes / 4);
  CHECK(h5slab::device_usage().device_nbytes == resident_nbytes);

  auto read = h5slab::defaults<h5slab_read_options>();
  read.progress = [](std::uint64_t, std::uint64_t, void*) { return 1; };
  auto options = h5slab::defaults<h5slab_where_options>();
  options.read = &read;
  require_error(H5SLAB_ERROR_CANCELLED, {},
                [&] { std::ignore = table.where_device("x > 1", 0, {.options = &options}); });
}

TEST_CASE("a merge on a GPU gives the host's rows, and finds disorder", "[gpu][racecheck]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  for_each_seed(50, [](Random& random) {
    const bool f_descends = random.one_in(2);
    std::vector<h5slab::Table> tables;
    for (auto left = random.skewed(9); left > 0; --left) {
      tables.push_back(table_with_cache(random_run(random, f_descends), "t", 0));
    }
    std::vector<h5slab_sort_key> keys{{"f", f_descends ? 1 : 0}, {"n", 0}};
    keys.resize(random.between(1, 2));
    require_same_values(h5slab::merge_device(tables, keys, 0), h5slab::merge(tables, keys));
  });

  // The host merges by 16-bit floats. A plain dataset gives a plain result.
  const Id half(H5Tcopy(H5T_IEEE_F32LE));
  ok(H5Tset_fields(half, 15, 10, 5, 0, 10));
  ok(H5Tset_size(half, 2));
  ok(H5Tset_ebias(half, 15));
  for (const hid_t type : {hid_t{half}, H5T_STD_U8LE}) {
    for (const std::uint64_t rows : {0, 100}) {
      const Sample ascending([&](hid_t file) {
        const Id x = peer::create_dataset(file, "x", {type, {rows}});
        if (rows > 0) peer::write_all(x, counting(rows).data(), H5T_NATIVE_INT);
      });
      const std::array tables{table_with_cache(ascending, "x", 0),
                              table_with_cache(ascending, "x", 0)};
      require_same_values(h5slab::merge_device(tables, {{"x", 0}}, 0),
                          h5slab::merge(tables, {{"x", 0}}));
      if (rows == 0) continue;
      require_error(H5SLAB_ERROR_BAD_ARGUMENT, {"sample.h5", "row 1 belongs"},
                    [&] { h5slab::merge_device(tables, {{"x", 1}}, 0); });
    }
  }
}

}  // namespace test
