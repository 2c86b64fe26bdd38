#include "capi/common/handles.hpp"
#include "support/random_dataset.hpp"

namespace test {
namespace {

std::size_t stored_spans(const h5slab::Space& space) {
  const auto& region = std::get<slab::RegionPtr>(space.get()->space.selection());
  return region->bands().back().first_span + region->bands().back().span_count;
}

}  // namespace

TEST_CASE("combining strides keeps them periodic") {
  constexpr std::uint64_t kSize = 6'000'000'000'000;
  h5slab::Space space({kSize});
  space.select_hyperslab({0}, {10}, {kSize / 10});
  space.select_hyperslab({3}, {10}, {kSize / 10}, {}, H5SLAB_SELECT_OR);
  CHECK(space.selected_count() == kSize / 5);
  space.select_hyperslab({0}, {3}, {kSize / 3}, {}, H5SLAB_SELECT_NOTB);
  CHECK(space.selected_count() == kSize / 30 * 4);
  space.select_hyperslab({kSize / 2}, {}, {kSize / 2}, {}, H5SLAB_SELECT_XOR);
  CHECK(space.selected_count() == kSize / 2);
  CHECK(stored_spans(space) < 40);
}

TEST_CASE("each operation means what it means in libhdf5") {
  const Sample sample({.shape = {12, 15}, .chunks = {5, 4}});
  const auto op = GENERATE(H5SLAB_SELECT_OR, H5SLAB_SELECT_AND, H5SLAB_SELECT_XOR,
                           H5SLAB_SELECT_NOTB, H5SLAB_SELECT_NOTA);
  TwinSpace space({12, 15});
  space.select_hyperslab({1, 2}, {}, {7, 9});
  space.select_hyperslab({4, 0}, {3, 4}, {3, 4}, {2, 3}, op);
  require_same_read(sample, space, nullptr, number_types()[4]);
}

TEST_CASE("many operations of mixed kinds build in reasonable space") {
  constexpr std::uint64_t kRuns = 50000;
  h5slab::Space space({10 * kRuns});
  space.select_none();
  for (std::uint64_t i = 0; i < kRuns; ++i) {
    const std::uint64_t start = i * 7919 % kRuns * 10;
    space.select_hyperslab({start}, {}, {6}, {}, H5SLAB_SELECT_OR);
    space.select_hyperslab({start + 4}, {}, {4}, {}, H5SLAB_SELECT_NOTB);
  }
  CHECK(space.selected_count() == 4 * kRuns);
  CHECK(stored_spans(space) == kRuns);
}

TEST_CASE("a copy of a space goes its own way") {
  h5slab::Space space({100});
  space.select_hyperslab({0}, {}, {5}).select_hyperslab({50}, {}, {5}, {}, H5SLAB_SELECT_OR);
  REQUIRE(space.selected_count() == 10);
  h5slab::Space copy = space.copy();
  CHECK(copy.select_hyperslab({0}, {}, {52}, {}, H5SLAB_SELECT_AND).selected_count() == 7);
  CHECK(space.selected_count() == 10);
}

}  // namespace test
