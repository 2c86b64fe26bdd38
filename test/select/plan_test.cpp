#include "select/plan.hpp"

#include <algorithm>
#include <map>

#include "capi/common/handles.hpp"
#include "support/random_selection.hpp"

namespace test {
namespace {

using slab::Index;

// For each ordinal, the row-major offset that libhdf5 selects.
Index offset_in_dataset(slab::Coordinates chunk, Index in_chunk, const slab::Shape& chunk_shape,
                        const slab::Shape& shape) {
  Index offset = 0;
  Index step = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;
       in_chunk /= chunk_shape[axis], step *= shape[axis]) {
    offset += (chunk[axis] * chunk_shape[axis] + in_chunk % chunk_shape[axis]) * step;
  }
  return offset;
}

}  // namespace

TEST_CASE("pieces pair each ordinal with its element exactly once, on any grid") {
  for_each_seed(1500, [](Random& random) {
    const TwinSpace twin = random_selection(random, random_shape(random, random.skewed(2000) + 10));
    if (twin.count() == 0) return;
    const slab::Space& space = twin.ours.get()->space;
    slab::Shape chunk_shape;
    for (const std::uint64_t extent : twin.shape) {
      chunk_shape.push_back(static_cast<Index>(random.skewed(extent + 1)));
    }
    const Index tile_size =
        random.one_in(2) ? slab::kMaxElements : static_cast<Index>(random.skewed(100));
    CAPTURE(twin.description, slab::to_text(chunk_shape), tile_size);
    const auto plan =
        slab::make_plan(space.selection(), space.shape(), slab::Grid(chunk_shape, tile_size));

    std::vector<Index> found(twin.count(), -1);
    std::map<std::vector<Index>, int> visits;
    Index pieces_seen = 0;
    Index elements_seen = 0;
    for (slab::PieceList pieces; plan->next(static_cast<Index>(random.skewed(50)), pieces);) {
      for (std::size_t piece = 0; piece < pieces.size(); ++piece, ++pieces_seen) {
        const slab::Coordinates chunk = pieces.chunk(piece);
        ++visits[{chunk.begin(), chunk.end()}];
        const Index before = elements_seen;
        pieces.for_each_pattern(piece, [&](const slab::Pattern& pattern) {
          if (pattern.chunk_extent().size() / 2 >= tile_size) FAIL("a pattern leaves its tile");
          slab::split_by_size(pattern, 1, [&](const slab::Pattern& one) {
            found.at(one.memory_offset) =
                offset_in_dataset(chunk, one.chunk_offset, chunk_shape, space.shape());
            ++elements_seen;
          });
        });
        if (elements_seen == before) FAIL("a piece is empty");
      }
    }
    REQUIRE((found == peer::selected_offsets(twin.theirs)));
    REQUIRE(elements_seen == std::ssize(found));
    REQUIRE(pieces_seen <= plan->piece_bound());
    if (tile_size == slab::kMaxElements) REQUIRE(std::ssize(visits) == pieces_seen);
  });
}

}  // namespace test
