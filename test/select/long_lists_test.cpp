#include <algorithm>
#include <numeric>
#include <utility>

#include "select/planning/tile_groups.hpp"
#include "support/random_selection.hpp"

namespace test {
namespace {

using slab::Index;

// The numbers lie all over, in two clusters, on a stride or in ascending order. They may repeat.
Extents random_list(Random& random, std::uint64_t count, std::uint64_t bound) {
  const std::uint64_t width = random.one_in(3) ? random.skewed(bound) : bound;
  const std::uint64_t stride = random.one_in(4) ? std::uint64_t{1} << random.below(20) : 1;
  Extents list(count);
  for (std::uint64_t& number : list) {
    number = (random.below(width) + (random.one_in(2) ? bound - width : 0)) / stride * stride;
  }
  if (random.one_in(4)) std::ranges::sort(list);
  if (random.one_in(2)) std::ranges::rotate(list, list.begin() + std::ssize(list) / 2);
  return list;
}

struct Located {
  Index tile;
  Index chunk;
  Index in_chunk;
  Index place;

  bool operator==(const Located&) const = default;
};

// Tiles and chunks get row-major numbers in the shape, which has at least as many elements.
Located locate_by_division(Index offset, Index place, const slab::Shape& shape,
                           const slab::Grid& grid) {
  Located found{0, 0, 0, place};
  Index step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) {
    const Index coordinate = offset / step % shape[axis];
    found.tile += grid[axis].tile_at(coordinate) * step;
    found.chunk += coordinate / grid[axis].chunk_extent * step;
    found.in_chunk += coordinate % grid[axis].chunk_extent * grid[axis].chunk_step;
  }
  return found;
}

void require_grouped(const std::vector<Index>& offsets, const slab::Shape& shape,
                     const slab::Grid& grid, int threads) {
  std::vector<Located> expected;
  expected.reserve(offsets.size());
  for (const Index offset : offsets) {
    expected.push_back(locate_by_division(offset, std::ssize(expected), shape, grid));
  }
  std::stable_sort(expected.data(), expected.data() + expected.size(),
                   [](const Located& a, const Located& b) { return a.tile < b.tile; });

  const slab::TileGroups groups(offsets, shape, grid.axes(), threads);
  const slab::Shape steps = slab::row_major_steps(shape);
  std::vector<Located> found;
  for (Index group = 0; group < groups.size(); ++group) {
    const slab::Shape chunk = groups.chunk(group);
    const Index number = std::inner_product(chunk.begin(), chunk.end(), steps.begin(), Index{0});
    const Index tile = expected.at(found.size()).tile;
    if (groups.pairs(group).empty()) FAIL("a group is empty");
    if (group > 0 && found.back().tile == tile) FAIL("a tile has two groups");
    for (const slab::OffsetPair& pair : groups.pairs(group)) {
      found.push_back({tile, number, pair.chunk, pair.memory});
    }
  }
  REQUIRE((found == expected));
}

}  // namespace

TEST_CASE("listed elements are grouped as a stable sort would, on any threads", "[threads]") {
  const bool is_long = GENERATE(false, true);
  for_each_seed(is_long ? 24 : 400, [=](Random& random) {
    slab::Shape shape;
    slab::Shape chunk_shape;
    const std::uint64_t rank = random.between(1, 3);
    const auto bits = random.one_of<std::uint64_t>({12, 21, 36, 60});
    while (shape.size() < rank) {
      const std::uint64_t most = std::uint64_t{1} << (bits / rank);
      shape.push_back(static_cast<Index>(random.one_in(4) ? random.skewed(most) : most - 1));
      chunk_shape.push_back(static_cast<Index>(random.skewed(std::min<std::uint64_t>(most, 999))));
    }
    const Index tile_size =
        random.one_in(2) ? slab::kMaxElements : static_cast<Index>(random.skewed(5000));
    const std::uint64_t count = is_long ? random.between(66'000, 170'000) : random.skewed(2000);
    const Extents list = random_list(random, count, slab::element_count(shape));
    const auto threads = static_cast<int>(random.between(1, 6));
    CAPTURE(slab::to_text(shape), slab::to_text(chunk_shape), tile_size, count, threads);
    require_grouped({list.begin(), list.end()}, shape, slab::Grid(chunk_shape, tile_size), threads);
  });
}

TEST_CASE("a long list is read in its order, and its last repeat is written", "[threads]") {
  for_each_seed(4, [](Random& random) {
    constexpr std::uint64_t kSize = 200'000;
    const Sample sample({.shape = {kSize}, .chunks = {random.one_of<std::uint64_t>({9, 5000})}});
    const Extents list = random_list(random, 170'000, kSize);
    const std::vector<int> values = counting(list.size(), -1'000'000);
    std::vector<int> expected = counting(kSize);
    for (std::size_t i = 0; i < list.size(); ++i) expected[list[i]] = values[i];

    const h5slab::File file(sample.path(), H5SLAB_MODE_UPDATE);
    const h5slab::Dataset x = file.dataset("x");
    h5slab::Space space = x.space();
    if (random.one_in(2)) {
      space.select_points(list);
    } else {
      space.select_axes({{0, 1, list.size(), list.data()}});
    }
    const ScopedEnvironment threads("H5SLAB_THREADS", "5");
    REQUIRE(std::ranges::equal(x.read<int>(space), list, [](int found, std::uint64_t index) {
      return std::cmp_equal(found, index);
    }));
    x.write(values, &space);
    REQUIRE((x.read<int>(x.space()) == expected));
  });
}

TEST_CASE("of points in memory that repeat, the last gets its value") {
  const Sample sample({.shape = {500}, .chunks = {7}});
  for_each_seed(30, [&](Random& random) {
    const std::uint64_t size = random.skewed(300'000);
    Extents list = random_list(random, 500, size);
    list[random.below(500)] = list[random.below(500)];
    std::vector<int> expected(size, -1);
    std::vector<int> found = expected;
    for (int i = 0; i < 500; ++i) expected[list[i]] = i;
    h5slab::Space memory({size});
    const auto type = h5slab::Type::of<int>();
    sample.open().read(found.data(), size * sizeof(int),
                       {.memory_type = &type, .memory_space = &memory.select_points(list)});
    REQUIRE((found == expected));
  });
}

TEST_CASE("a mask selects where its bytes are not 0, whatever else they are") {
  for_each_seed(200, [](Random& random) {
    ByteVector mask = random.bytes(random.skewed(3000));
    const std::uint64_t rarity = random.skewed(100);
    Extents expected;
    for (std::size_t i = 0; i < mask.size(); ++i) {
      if (!random.one_in(rarity)) mask[i] = 0;
      if (mask[i] != 0) expected.push_back(i);
    }
    h5slab::Space space({mask.size()});
    REQUIRE(space.select_mask(mask).selected_count() == expected.size());
    REQUIRE(space.points(0, expected.size()) == expected);
  });
}

}  // namespace test
