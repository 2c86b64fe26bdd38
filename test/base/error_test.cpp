#include "base/error.hpp"

#include <algorithm>

#include "support/testing.hpp"

namespace test {

TEST_CASE("quoted text keeps its letters and loses its control characters") {
  CHECK(slab::quote("température 温度") == "\"température 温度\"");
  CHECK(slab::quote("a\x1b[2J\n\"") == R"("a\x1b[2J\n\"")");
  for_each_seed(500, [](Random& random) {
    const ByteVector bytes = random.bytes(random.below(12));
    const std::string quoted = slab::quote(std::string(bytes.begin(), bytes.end()));
    REQUIRE(std::ranges::none_of(
        quoted, [](unsigned char c) { return c < 0x20 || c == 0x7f || c >= 0xf8; }));
    REQUIRE(quoted.find("\xc2\x9b") == std::string::npos);
    REQUIRE(quoted.size() >= bytes.size() + 2);
  });
}

}  // namespace test
