#include "support/random_dataset.hpp"

namespace test {

TEST_CASE("random writes store what libhdf5 would") {
  for_each_seed(200, [](Random& random) {
    compare_random_writes(
        random, [](const h5slab::Dataset& dataset, const h5slab::Write& how,
                   const ByteVector& buffer) { dataset.write(buffer.data(), buffer.size(), how); });
  });
}

}  // namespace test
