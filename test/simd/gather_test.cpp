#include "simd/gather.hpp"

#include "support/simd_levels.hpp"
#include "support/testing.hpp"

namespace test {
namespace {

using slab::Index;

// The source is allocated to the byte, so that a sanitizer sees any read beyond it.
void check_gather(Random& random, Index size, Index stride, Index count, bool shuffled,
                  slab::Swap swap) {
  const Index elements = (count - 1) * std::abs(stride) + 1;
  const ByteVector bytes = random.bytes(elements * size);
  const ByteVector exact(bytes.begin(), bytes.end());
  const Index step = shuffled ? stride : stride * size;
  const slab::GatherSource source{exact.data() + (step < 0 ? (1 - count) * step : 0), step,
                                  shuffled ? elements : 1};
  const Index gap = random.one_in(5) ? 3 : 0;
  ByteVector expected(count * (size + gap) + 40, 0xa5);
  const ByteVector blank = expected;
  for (Index i = 0; i < count; ++i) {
    for (Index b = 0; b < size; ++b) {
      const Index from = swap == slab::Swap::yes ? size - 1 - b : b;
      expected[1 + i * (size + gap) + b] = source.element(i)[from * source.byte_step];
    }
  }
  CAPTURE(size, stride, count, shuffled, swap, gap);
  for_each_simd_level([&] {
    ByteVector found = blank;
    slab::gather(source, {found.data() + 1, size + gap}, count, size, swap);
    require_same(found, expected);
  });
}

}  // namespace

TEST_CASE("the gather matches a byte loop for every size, stride and SIMD level") {
  Random random(1);
  for (const Index size : {1, 2, 3, 4, 5, 8, 12, 16, 17, 40, 100}) {
    for (const Index stride : {-5, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 13, 16, 33}) {
      for (const bool shuffled : {false, true}) {
        for (const slab::Swap swap : {slab::Swap::no, slab::Swap::yes}) {
          for (const std::uint64_t most : {40, 300, 1500}) {
            check_gather(random, size, stride, static_cast<Index>(random.between(most / 2, most)),
                         shuffled, swap);
          }
        }
      }
    }
  }
}

}  // namespace test
