#include "select/chunk_parts.hpp"

#include <map>

#include "select/selection_part.hpp"
#include "support/testing.hpp"

namespace test {

TEST_CASE("the parts of a product hold each element once, and share no chunk that fits") {
  using slab::Index;
  for_each_seed(300, [](Random& random) {
    const auto between = [&](Index least, Index most) {
      return static_cast<Index>(random.between(least, most));
    };
    slab::Shape shape;
    slab::Shape chunk_shape;
    slab::Product product;
    for (Index rank = between(1, 4); rank > 0; --rank) {
      const Index stride = between(1, 3);
      const Index start = between(0, 3);
      const Index count = between(1, 9);
      shape.push_back(start + count * stride);
      chunk_shape.push_back(between(1, shape.back()));
      product.axes.emplace_back(slab::Slice{start, stride, count, 1, random.one_in(4)});
    }
    const slab::Selection whole = product;
    const auto max_size = static_cast<Index>(random.skewed(slab::size_of(whole)));
    std::vector<int> times_given(slab::size_of(whole));
    std::map<std::vector<Index>, int> part_of_chunk;
    bool shares_a_chunk = false;

    slab::ChunkParts parts(whole, shape, chunk_shape, max_size);
    for (int number = 0; const auto part = parts.next(); ++number) {
      REQUIRE(slab::size_of(part->selection) <= max_size);
      Index within = 0;
      for (const slab::OrdinalRuns& runs : part->ordinals) {
        for (Index i = 0; i < runs.count * runs.length; ++i) {
          const Index ordinal = runs.first + i / runs.length * runs.step + i % runs.length;
          const slab::Shape element = slab::selected_element(whole, shape, ordinal);
          if (element != slab::selected_element(part->selection, shape, within++)) FAIL(ordinal);
          ++times_given.at(ordinal);
          std::vector<Index> chunk(element.size());
          std::ranges::transform(element, chunk_shape, chunk.begin(), std::divides());
          shares_a_chunk |= part_of_chunk.emplace(chunk, number).first->second != number;
        }
      }
      REQUIRE(within == slab::size_of(part->selection));
    }
    REQUIRE(std::ranges::count(times_given, 1) == std::ssize(times_given));
    if (slab::element_count(chunk_shape) <= max_size) REQUIRE(!shares_a_chunk);
  });
}

}  // namespace test
