// Tests that end in every way, for outcome_test.py. Each name starts with what CTest must report.

#if CATCH2_MAJOR >= 3
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <cstdlib>
#include <iostream>

#include "support/outcome.hpp"

namespace test {

TEST_CASE("passed: an assertion holds") {
  CHECK(true);
}

TEST_CASE("passed: the word is only printed") {
  std::cout << "SKIPPED: nothing\n";
  CHECK(true);
}

TEST_CASE("passed: a child asserts") {
  CHECK(succeeds_in_child([] {
    CHECK(true);
    return true;
  }));
}

TEST_CASE("skipped: as a whole") {
  skip("the sample's reason");
}

TEST_CASE("skipped: in part") {
  SECTION("one") {
    skip("the sample's reason");
  }
  SECTION("another") {
    CHECK(true);
  }
}

TEST_CASE("failed: its output holds the word") {
  FAIL("SKIPPED: nothing");
}

TEST_CASE("failed: before a skip") {
  CHECK(false);
  skip("too late");
}

TEST_CASE("failed: a crash after a skip") {
  skip("in vain");
  std::abort();
}

TEST_CASE("failed: as often as the code for a skip") {
  for (int i = 0; i < SKIP_EXIT_CODE; ++i) CHECK(false);
}

TEST_CASE("failed: it asserts nothing") {}

TEST_CASE("failed: it exits with 0") {
  CHECK(true);
  std::exit(0);
}

TEST_CASE("failed: a CHECK in a child") {
  CHECK(succeeds_in_child([] {
    CHECK(false);
    return true;
  }));
}

TEST_CASE("failed: a REQUIRE in a child") {
  CHECK(succeeds_in_child([] {
    REQUIRE(false);
    return true;
  }));
}

}  // namespace test
