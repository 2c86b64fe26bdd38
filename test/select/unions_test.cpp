#include <algorithm>
#include <thread>

#include "capi/common/handles.hpp"
#include "select/plan.hpp"
#include "support/random_selection.hpp"

namespace test {
namespace {

// Holds the same selection in a space, and as a flag for each element.
class PaintedSpace {
 public:
  explicit PaintedSpace(const Extents& shape)
      : shape_(shape), space_(shape), flags_(peer::product(shape)) {
    space_.select_none();
  }

  void paint(const Extents& start, const Extents& stride, const Extents& count, bool is_selected) {
    space_.select_hyperslab(start, stride, count, {},
                            is_selected ? H5SLAB_SELECT_OR : H5SLAB_SELECT_NOTB);
    for (std::uint64_t i = 0; i < peer::product(count); ++i) {
      std::uint64_t offset = 0;
      for (std::uint64_t axis = 0, rest = i; axis < shape_.size(); rest /= count[axis++]) {
        offset = offset * shape_[axis] + start[axis] + rest % count[axis] * stride[axis];
      }
      flags_[offset] = is_selected ? 1 : 0;
    }
  }

  [[nodiscard]] const h5slab::Space& space() const { return space_; }

  [[nodiscard]] std::vector<int> offsets() const {
    std::vector<int> offsets;
    for (int i = 0; i < std::ssize(flags_); ++i) {
      if (flags_[i] != 0) offsets.push_back(i);
    }
    return offsets;
  }

 private:
  Extents shape_;
  h5slab::Space space_;
  ByteVector flags_;
};

// On each axis a box either keeps the slice of the one before it, or gets a new one.
PaintedSpace random_union(Random& random, const Extents& shape, std::uint64_t box_count) {
  PaintedSpace painted(shape);
  const std::size_t rank = shape.size();
  Extents start(rank, 0);
  Extents stride(rank, 1);
  Extents count(rank, 1);
  const std::uint64_t stride_rarity = random.skewed(10 * box_count);
  const std::uint64_t pause_rarity = random.between(1, 3) * box_count / 2 + 1;
  const std::uint64_t long_axis = random.below(rank + 1);
  const std::uint64_t fixed_axis = random.below(2 * rank);
  const std::uint64_t longest = random.skewed(2 * peer::product(shape) / box_count + 1);
  for (std::uint64_t box = 0; box < box_count; ++box) {
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (box > 0 && (axis == fixed_axis || random.one_in(5))) continue;
      start[axis] = random.below(shape[axis]);
      stride[axis] = random.one_in(axis == fixed_axis ? 2 : stride_rarity) ? random.skewed(5) : 1;
      count[axis] = std::min(random.between(1, axis == long_axis ? longest : 3),
                             (shape[axis] - start[axis] - 1) / stride[axis] + 1);
    }
    painted.paint(start, stride, count, !random.one_in(pause_rarity));
    if (random.one_in(pause_rarity)) {
      REQUIRE(painted.space().selected_count() == painted.offsets().size());
    }
  }
  return painted;
}

}  // namespace

TEST_CASE("a union of many hyperslabs has the elements of each, in row-major order", "[threads]") {
  const auto shape = GENERATE(Extents{150'000}, Extents{400, 300}, Extents{150, 20, 30});
  const Sample sample({.shape = shape, .chunks = Extents(shape.size(), 17)});
  const h5slab::Dataset x = sample.open();
  const ScopedEnvironment threads("H5SLAB_THREADS", "5");
  const auto check = [&](const PaintedSpace& painted) {
    REQUIRE((x.read<int>(painted.space()) == painted.offsets()));
  };
  for_each_seed(40,
                [&](Random& random) { check(random_union(random, shape, random.skewed(3000))); });
  Random random(shape.size());
  check(random_union(random, shape, 120'000));
}

TEST_CASE("threads get each piece of a union once, in runs without gaps", "[threads]") {
  using slab::Index;
  for_each_seed(20, [](Random& random) {
    const std::uint64_t chunk_size = random.between(20, 30) * random.skewed(500);
    const PaintedSpace painted = random_union(random, {100'000}, random.between(2, 10'000));
    if (painted.offsets().empty()) return;
    std::vector<Index> expected;
    for (const int offset : painted.offsets()) {
      const Index chunk = offset / static_cast<Index>(chunk_size);
      if (expected.empty() || expected.back() != chunk) expected.push_back(chunk);
    }

    const slab::Space& space = painted.space().get()->space;
    const auto plan = slab::make_plan(space.selection(), space.shape(),
                                      slab::Grid(slab::Shape{static_cast<Index>(chunk_size)}));
    const auto limit = static_cast<Index>(random.skewed(40));
    std::vector<std::vector<std::vector<Index>>> runs_by_thread(4);
    std::vector<std::thread> threads;
    threads.reserve(runs_by_thread.size());
    for (auto& runs : runs_by_thread) {
      threads.emplace_back([&] {
        for (slab::PieceList pieces; plan->next(limit, pieces);) {
          std::vector<Index>& run = runs.emplace_back();
          for (std::size_t i = 0; i < pieces.size(); ++i) run.push_back(pieces.chunk(i)[0]);
        }
      });
    }
    for (std::thread& thread : threads) thread.join();

    std::vector<std::vector<Index>> runs;
    for (const auto& own : runs_by_thread) runs.insert(runs.end(), own.begin(), own.end());
    std::ranges::sort(runs);
    std::vector<Index> found;
    for (const auto& run : runs) found.insert(found.end(), run.begin(), run.end());
    REQUIRE((found == expected));
  });
}

}  // namespace test
