#include "support/random_dataset.hpp"
#include "support/simd_levels.hpp"

namespace test {

TEST_CASE("random reads give the bytes that H5Dread gives, at every SIMD level") {
  for_each_seed(400, [](Random& random) {
    compare_random_reads(
        random, [](const h5slab::Dataset& dataset, const h5slab::Read& how, ByteVector& buffer) {
          const ByteVector before = buffer;
          read_on_host(dataset, how, buffer);
          for_each_simd_level([&] {
            ByteVector at_this_level = before;
            read_on_host(dataset, how, at_this_level);
            require_same(at_this_level, buffer);
          });
        });
  });
}

}  // namespace test
