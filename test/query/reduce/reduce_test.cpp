#include <cmath>
#include <numeric>

#include "support/random_dataset.hpp"
#include "support/simd_levels.hpp"

namespace test {
namespace {

// These are the results that plain loops give.
struct Plain {
  double sum = 0;
  double least = HUGE_VAL;
  std::int64_t first_least = -1;
  std::int64_t count = 0;
  std::array<std::int64_t, 3> bins{};
};

constexpr std::array kEdges{-20.0, 0.0, 1.0, 100.0};

std::vector<Plain> reduce_plainly(const std::vector<std::int8_t>& values, const Extents& sizes,
                                  const Extents& lengths) {
  std::vector<Plain> all(std::reduce(lengths.begin(), lengths.end(), 1UL, std::multiplies()));
  for (std::uint64_t i = 0; i < values.size(); ++i) {
    std::uint64_t output = 0;
    std::uint64_t weight = values.size();
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      const std::uint64_t place = i / (weight /= sizes[axis]) % sizes[axis];
      std::uint64_t run = place * lengths[axis] / sizes[axis];
      if ((run + 1) * sizes[axis] / lengths[axis] <= place) ++run;
      output = output * lengths[axis] + run;
    }
    Plain& plain = all[output];
    const double x = values[i];
    if (x < plain.least) std::tie(plain.least, plain.first_least) = std::pair(x, plain.count);
    plain.sum += x;
    ++plain.count;
    if (x >= kEdges.front() && x <= kEdges.back()) ++plain.bins[x < 0 ? 0 : 1 + (x < 1 ? 0 : 1)];
  }
  return all;
}

// It reads as int8, whose sums are exact in any order.
void compare_with_plain_loops(const Sample& sample, const TwinSpace& selected, const Extents& sizes,
                              const Extents& lengths, h5slab::Reduce how) {
  std::vector<std::int8_t> values(selected.count());
  const h5slab::Type type = h5slab::Type::of<std::int8_t>();
  const h5slab::Dataset dataset = sample.open();
  dataset.read(values.data(), values.size(), {.memory_type = &type, .file_space = &selected.ours});
  const std::vector<Plain> expected = reduce_plainly(values, sizes, lengths);

  std::vector<double> means(expected.size());
  std::vector<std::int8_t> least(expected.size());
  std::vector<std::int64_t> positions(expected.size());
  std::vector<std::int64_t> bins(3 * expected.size());
  std::vector statistics{h5slab::statistic(H5SLAB_STATISTIC_MEAN, std::span(means)),
                         h5slab::statistic(H5SLAB_STATISTIC_MIN, std::span(least)),
                         h5slab::statistic(H5SLAB_STATISTIC_HISTOGRAM, std::span(bins))};
  statistics.back().bin_count = 3;
  statistics.back().edges = kEdges.data();
  const bool has_positions = std::ranges::equal(
      lengths, sizes, [](auto length, auto size) { return length == 1 || length == size; });
  if (has_positions) {
    statistics.push_back(h5slab::statistic(H5SLAB_STATISTIC_ARGMIN, std::span(positions)));
  }
  how.memory_type = &type;
  how.file_space = &selected.ours;
  dataset.reduce(statistics, how);
  std::size_t wrong = 0;
  for (std::size_t i = 0; const Plain& plain : expected) {
    const bool is_right = means[i] == plain.sum / static_cast<double>(plain.count) &&
                          least[i] == plain.least &&
                          (!has_positions || positions[i] == plain.first_least) &&
                          std::ranges::equal(std::span(bins).subspan(3 * i, 3), plain.bins);
    wrong += is_right ? 0 : 1;
    ++i;
  }
  REQUIRE(wrong == 0);
}

void compare_random_reductions(Random& random, const Sample& sample, const h5slab::Reduce& how) {
  const Extents shape = sample.open().space().shape();
  const TwinSpace any = random_selection(random, shape);
  INFO(any.description);
  if (any.count() > 0) compare_with_plain_loops(sample, any, {any.count()}, {1}, how);
  if (shape.empty() || std::ranges::count(shape, 0) > 0) return;

  TwinSpace box(shape);
  Extents start;
  Extents stride;
  Extents count;
  Extents block;
  Extents sizes;
  h5slab::Reduce by_axes = how;
  for (const std::uint64_t extent : shape) {
    start.push_back(random.skewed(extent) - 1);
    block.push_back(random.one_in(3) ? random.skewed(extent - start.back()) : 1);
    stride.push_back(block.back() + (random.one_in(2) ? 0 : random.skewed(9)));
    count.push_back((extent - start.back() - block.back()) / stride.back() + 1);
    sizes.push_back(count.back() * block.back());
    by_axes.result_shape.push_back(random.one_of({1UL, sizes.back(), random.skewed(sizes.back())}));
  }
  box.select_hyperslab(start, stride, count, block);
  compare_with_plain_loops(sample, box, sizes, by_axes.result_shape, by_axes);
}

// Tiny chunks make many cells of few elements.
Sample sample_of_many_cells(Random& random) {
  const auto shape = random.one_of<Extents>({{90'000}, {300, 400}, {30, 70, 50}, {5, 20, 30, 40}});
  Extents chunks;
  while (chunks.size() < shape.size())
    chunks.push_back(shape.size() > 2 ? random.between(1, 3) : 4);
  return Sample([&](hid_t file) {
    const Id dataset = peer::create_dataset(
        file, "x", {.type = H5T_NATIVE_INT8, .shape = shape, .chunks = chunks});
    for (int writes = random.one_of({0, 1, 3}); writes > 0; --writes) {
      const TwinSpace part = random_selection(random, shape, SelectionKind::hyperslab);
      const hsize_t count = part.count();
      const ByteVector values = random.bytes(count + 1);
      const Id memory(H5Screate_simple(1, &count, nullptr));
      ok(H5Dwrite(dataset, H5T_NATIVE_INT8, memory, part.theirs, H5P_DEFAULT, values.data()));
    }
  });
}

void compare_on_random_samples(const h5slab::Reduce& how) {
  for_each_seed(120, [&](Random& random) {
    const auto compare = [&](const Sample& sample) {
      compare_random_reductions(random, sample, how);
    };
    with_random_sample(random, compare);
    if (random.one_in(3)) compare(sample_of_many_cells(random));
  });
}

}  // namespace

TEST_CASE("random reductions give what plain loops give", "[threads]") {
  compare_on_random_samples({});
}

TEST_CASE("random reductions on a GPU give what plain loops give, in any scratch", "[gpu]") {
  if (h5slab::device_count() == 0) return skip(h5slab_last_error());
  for (const std::size_t scratch_nbytes : {0, 4096}) {
    auto reading = h5slab::defaults<h5slab_read_options>();
    reading.scratch_nbytes = scratch_nbytes;
    auto options = h5slab::defaults<h5slab_reduce_options>();
    options.read = &reading;
    compare_on_random_samples({.options = &options, .device = 0});
  }
}

TEST_CASE("a variance has the same bits at every SIMD level") {
  const Sample sample({.type = H5T_NATIVE_FLOAT, .shape = {301, 999}});
  std::vector<std::vector<double>> results;
  for_each_simd_level([&] {
    const std::span variances(results.emplace_back(7));
    sample.open().reduce({h5slab::statistic(H5SLAB_STATISTIC_VARIANCE, variances)},
                         {.result_shape = {1, 7}});
  });
  REQUIRE(results[0][0] > 0);
  REQUIRE(std::ranges::count(results, results[0]) == std::ssize(results));
}

TEST_CASE("a reduction refuses bad arguments, and can be cancelled") {
  const Sample sample({.type = H5T_NATIVE_INT, .shape = {6, 4}});
  const h5slab::Dataset dataset = sample.open();
  std::vector<double> out(4);
  const auto wanting = [&](h5slab_statistic_kind kind) {
    return h5slab::statistic(kind, std::span(out));
  };
  const auto refuses = [&](h5slab_status status, const std::string& words,
                           const h5slab_statistic& statistic, const h5slab::Reduce& how) {
    require_error(status, {words}, [&] { dataset.reduce({statistic}, how); });
  };
  const h5slab_statistic sum = wanting(H5SLAB_STATISTIC_SUM);
  refuses(H5SLAB_ERROR_SHORT_BUFFER, "too short", sum, {.result_shape = {6, 1}});
  refuses(H5SLAB_ERROR_BAD_ARGUMENT, "(1, 5) cannot come from", sum, {.result_shape = {1, 5}});
  refuses(H5SLAB_ERROR_BAD_ARGUMENT, "kept or reduced", wanting(H5SLAB_STATISTIC_ARGMAX),
          {.result_shape = {2, 1}});
  const h5slab::Type half(H5SLAB_FLOAT16);
  refuses(H5SLAB_ERROR_BAD_ARGUMENT, "native integer", sum, {.memory_type = &half});
  h5slab::Space points = dataset.space();
  points.select_indices(Extents{3, 1});
  refuses(H5SLAB_ERROR_BAD_ARGUMENT, "only over all axes", sum,
          {.file_space = &points, .result_shape = {2, 1}});
  h5slab_statistic histogram = wanting(H5SLAB_STATISTIC_HISTOGRAM);
  histogram.bin_count = 1;
  refuses(H5SLAB_ERROR_BAD_ARGUMENT, "either edges or", histogram, {});
  const std::array edges{2.0, 1.0};
  histogram.edges = edges.data();
  refuses(H5SLAB_ERROR_BAD_ARGUMENT, "must ascend", histogram, {});

  auto reading = h5slab::defaults<h5slab_read_options>();
  reading.progress = [](std::uint64_t, std::uint64_t, void*) { return 1; };
  auto options = h5slab::defaults<h5slab_reduce_options>();
  options.read = &reading;
  refuses(H5SLAB_ERROR_CANCELLED, "cancelled", sum, {.options = &options});

  points.select_none();
  dataset.reduce({wanting(H5SLAB_STATISTIC_MEAN)}, {.file_space = &points, .result_shape = {1, 4}});
  REQUIRE(std::ranges::all_of(out, [](double x) { return std::isnan(x); }));
}

}  // namespace test
