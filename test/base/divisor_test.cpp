#include "base/divisor.hpp"

#include <random>

#include "support/testing.hpp"

namespace test {

TEST_CASE("a divisor gives what division gives, on both sides of 2^32") {
  std::mt19937_64 engine(1);
  const auto of_any_width = [&] {
    const std::uint64_t bits = engine() >> 2;
    return static_cast<std::int64_t>(bits >> engine() % 62);
  };
  constexpr std::int64_t kEdge = std::int64_t{1} << 32;
  int wrong = 0;
  for (int i = 0; i < 100000; ++i) {
    const std::int64_t by = i < 3 ? kEdge - 1 + i : of_any_width() + 1;
    const slab::Divisor divisor(by);
    const std::int64_t last_multiple = (kEdge - 1) / by * by;
    for (const std::int64_t number : {of_any_width(), by - 1, by, kEdge - 1, kEdge, last_multiple,
                                      std::max<std::int64_t>(0, last_multiple - 1)}) {
      if (divisor.quotient_of(number) != number / by) ++wrong;
    }
  }
  CHECK(wrong == 0);
}

}  // namespace test
